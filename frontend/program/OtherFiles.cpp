#include "frontend/program/OtherFiles.h"

#include "frontend/import/ImportContext.h"
#include "frontend/import/Language.h"
#include "frontend/program/SameType.h"
#include "frontend/program/WholeProgram.h"
#include "frontend/regions/Uses.h"

#include "llvm/ADT/StringExtras.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// Whether several files may define it, and the linker keeps any one.
static bool isMerged(const ValueDecl *definition) {
  ASTContext &ast = definition->getASTContext();
  const auto *function = dyn_cast<FunctionDecl>(definition);
  return (function ? ast.GetGVALinkageForFunction(function)
                   : ast.GetGVALinkageForVariable(cast<VarDecl>(definition))) !=
         GVA_StrongExternal;
}

const ValueDecl *OtherFiles::findDefinition(const ValueDecl *entity) {
  WholeProgram &program = *context.options.program;
  auto lookUp = [&] {
    SmallVector<const ValueDecl *> found = program.declarationsOf(entity);
    llvm::erase_if(found, [](const ValueDecl *one) {
      const auto *variable = dyn_cast<VarDecl>(one);
      return one->hasAttr<WeakAttr>() || (variable && !variable->hasInit());
    });
    return found;
  };
  SmallVector<const ValueDecl *> found = lookUp();
  if (found.empty() && program.search &&
      !ast.getSourceManager().isInSystemHeader(
          entity->getCanonicalDecl()->getLocation())) {
    program.search(entity->getNameAsString());
    found = lookUp();
  }
  auto merged = std::ranges::stable_partition(found, std::not_fn(isMerged));
  if (found.size() - merged.size() > 1)
    context.refuse("'" + entity->getNameAsString() + "' is defined in both '" +
                       program.fileOf(found[0]).path + "' and '" +
                       program.fileOf(found[1]).path + "'",
                   "give the translator only the one that is in this program");
  return found.empty() ? nullptr : found.front();
}

/// The linker compares no types, and all of a kernel has one set of flags.
void OtherFiles::checkMatch(const FunctionDecl *callee,
                            const FunctionDecl *definition) {
  std::string name = callee->getNameAsString();
  const std::string &path = context.options.program->fileOf(definition).path;
  auto typesOf = [](const FunctionDecl *function) {
    return llvm::map_range(function->parameters(),
                           std::mem_fn(&ParmVarDecl::getType));
  };
  if (!isPassedAlike(callee->getReturnType(), definition->getReturnType()) ||
      (callee->hasPrototype()
           ? !llvm::equal(typesOf(callee), typesOf(definition), isPassedAlike)
           : !definition->param_empty()))
    context.refuse("'" + name + "' is declared here as " +
                       context.quote(callee->getType()) + ", and '" + path +
                       "' gives it other types",
                   "declare it in one header, and give both files the same -D "
                   "flags");

  const LangOptions &own = ast.getLangOpts(),
                    &other = definition->getASTContext().getLangOpts();
  if (!isPlainLanguage(other) || own.PackStruct != other.PackStruct ||
      own.ShortEnums != other.ShortEnums ||
      (other.isSignedOverflowDefined() && !own.isSignedOverflowDefined()))
    context.refuse("'" + path + "', which defines '" + name +
                       "', has flags that change its meaning, and that the "
                       "region's file lacks",
                   "give both the same -fwrapv, -fpack-struct and "
                   "-fshort-enums, and compile both for the host");
}

const FunctionDecl *OtherFiles::definitionOf(const FunctionDecl *callee) {
  if (const FunctionDecl *own = nullptr; callee->hasBody(own))
    return own;
  if (auto known = definitions.find(callee); known != definitions.end())
    return known->second;
  const auto *definition = cast_or_null<FunctionDecl>(findDefinition(callee));
  if (definition) {
    checkMatch(callee, definition);
    uses.collect(definition->getASTContext());
    links.functions.insert(definition);
  }
  return definitions[callee] = definition;
}

const ValueDecl *OtherFiles::representativeOf(const ValueDecl *declaration) {
  const auto *variable = dyn_cast<VarDecl>(declaration);
  if (!variable || !variable->hasGlobalStorage() ||
      !variable->isExternallyVisible())
    return declaration;
  std::string symbol = symbolOf(variable);
  if (!representatives.contains(symbol)) {
    // The best has a value that is known, or a name that the launch can use.
    auto rankOf = [&](const ValueDecl *one) {
      const auto *candidate = cast<VarDecl>(one);
      QualType type = candidate->getType();
      return std::tuple(type.isConstant(ast) && candidate->hasInit() &&
                            isPlain(type),
                        !innermostOf(type)->isIncompleteType(),
                        uses.isVisible(candidate), !type->isIncompleteType());
    };
    if (variable->getType().isConstant(ast) && !variable->getAnyInitializer())
      findDefinition(variable);
    const ValueDecl *best = variable;
    for (const ValueDecl *one : context.options.program->declarationsOf(best))
      if (rankOf(one) > rankOf(best))
        best = one;
    uses.collect(best->getASTContext());
    representatives[symbol] = best;
  }

  const ValueDecl *chosen = representatives[symbol];
  if (&chosen->getASTContext() == &variable->getASTContext())
    return variable;
  if (!isPassedAlike(innermostOf(chosen->getType()),
                     innermostOf(variable->getType())) ||
      shapeOf(chosen->getType()) != shapeOf(variable->getType()))
    if (!variable->getType()->isIncompleteType())
      context.refuse("'" + variable->getName() + "' is a " +
                         context.quote(variable->getType()) +
                         " here, and has another type in '" +
                         context.options.program->fileOf(chosen).path + "'",
                     "declare it in one header, and give both files the same "
                     "-D flags");
  return chosen;
}

void OtherFiles::requireHostSource(const Decl *declaration, const Twine &what) {
  const WholeProgram::File &file = context.options.program->fileOf(declaration);
  if (!file.getsEdits)
    context.refuse("'" + file.path + "' needs a host source, since " + what,
                   "add it to the files that are translated, and compile its "
                   "host source in its place");
}

static std::string identifierFor(StringRef symbol) {
  std::string identifier;
  for (char character : symbol)
    identifier += llvm::isAlnum(character) || character == '_'
                      ? std::string(1, character)
                      : llvm::toHex(StringRef(&character, 1));
  return identifier;
}

std::string OtherFiles::addressOf(const ValueDecl *entity) {
  ASTContext &home = entity->getASTContext();
  std::string accessor = context.options.program->fileOf(entity).prefix + "_" +
                         identifierFor(symbolOf(entity));
  std::string head = formatv("__attribute__((__visibility__(\"default\"))) "
                             "void *{0}(void) __asm__(\"{0}\");\n",
                             accessor);
  HostPlace place = HostPlace::of(entity);
  std::string address = place.address();
  // The cast picks one of several overloads.
  if (isa<FunctionDecl>(entity) && home.getLangOpts().CPlusPlus)
    address = formatv("(void *)({0})&{1}",
                      spellType(home.getPointerType(entity->getType()), home),
                      place.getText());
  links.declarations.insert(head);
  links.definitions.emplace_back(
      &home, formatv("#undef {0}\n{1}void *{2}(void) {{ return {3}; }\n",
                     entity->getName(), head, accessor, address));
  return accessor + "()";
}

std::optional<HostPlace> OtherFiles::placeOf(const VarDecl *variable) {
  if (variable->isStaticLocal() || !variable->hasGlobalStorage())
    return std::nullopt;
  bool hasSymbol =
      variable->isExternallyVisible() && !variable->isInline() &&
      variable->getTLSKind() == VarDecl::TLS_None &&
      !variable->hasAttr<OMPThreadPrivateDeclAttr>() &&
      !variable->getType()->isReferenceType() &&
      !isTemplateInstantiation(variable->getTemplateSpecializationKind());
  if (&variable->getASTContext() == &ast || !variable->getIdentifier() ||
      (!hasSymbol &&
       (variable->isLocalExternDecl() ||
        llvm::is_contained({AS_private, AS_protected}, variable->getAccess()))))
    return std::nullopt;

  std::string address;
  if (hasSymbol) {
    address = "__stencil_symbol_" + identifierFor(symbolOf(variable));
    links.declarations.insert(formatv("extern char {0}[] __asm__(\"{1}\");\n",
                                      address, symbolOf(variable)));
  } else {
    requireHostSource(variable, "the region uses its variable '" +
                                    variable->getName() + "'");
    address = addressOf(variable);
  }
  return HostPlace::at(address, variable->getType().getNonReferenceType(), ast);
}

} // namespace stencil::frontend
