#include "frontend/regions/Instantiations.h"

#include "frontend/host/HostPlace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace stencil::frontend {
namespace {

/// A template parameter that is in scope at the region, and its argument.
struct ParameterInScope {
  StringRef name;
  TemplateArgument argument;
};

void addParameters(const TemplateParameterList *parameters,
                   const TemplateArgumentList &arguments,
                   std::vector<ParameterInScope> &found) {
  for (auto [parameter, argument] : llvm::zip(*parameters, arguments.asArray()))
    found.push_back(
        {parameter->isImplicit() ? StringRef() : parameter->getName(),
         argument});
}

std::vector<ParameterInScope> parametersOf(const FunctionDecl *function) {
  std::vector<ParameterInScope> found;
  const FunctionDecl *pattern = function->getTemplateInstantiationPattern();
  if (!pattern)
    return found;
  // Only the definition's own names for the parameters are in scope.
  if (const FunctionTemplateDecl *own = pattern->getDescribedFunctionTemplate())
    addParameters(own->getTemplateParameters(),
                  *function->getTemplateSpecializationArgs(), found);
  const auto *record =
      dyn_cast<ClassTemplateSpecializationDecl>(function->getParent());
  if (!record || record->isExplicitSpecialization())
    return found;
  unsigned lists = pattern->getNumTemplateParameterLists();
  const TemplateParameterList *parameters =
      lists ? pattern->getTemplateParameterList(lists - 1)
            : cast<Decl>(pattern->getParent())->getDescribedTemplateParams();
  if (parameters)
    addParameters(parameters, record->getTemplateInstantiationArgs(), found);
  return found;
}

std::string literalOf(const TemplateArgument &integer) {
  return std::to_string(integer.getAsIntegral().extOrTrunc(64).getSExtValue());
}

/// Whether a template argument can be written where the region is.
bool isNameable(const TemplateArgument &argument, const SourceRegion &region) {
  if (argument.getKind() == TemplateArgument::Pack)
    return llvm::all_of(argument.pack_elements(), [&](const auto &element) {
      return isNameable(element, region);
    });
  if (argument.getKind() == TemplateArgument::Integral)
    return argument.getIntegralType()->isBuiltinType();
  if (argument.getKind() != TemplateArgument::Type)
    return false;
  QualType type = argument.getAsType();
  if (type->isPointerType() || type->isReferenceType() || type->isArrayType())
    return !type->isVariablyModifiedType() &&
           isNameable(elementOf(type), region);
  const NamedDecl *name = type->getAsTagDecl();
  if (!name)
    return type->isBuiltinType();
  if (const auto *record = dyn_cast<ClassTemplateSpecializationDecl>(name)) {
    if (!isNameable(TemplateArgument(record->getTemplateArgs().asArray()),
                    region))
      return false;
    name = record->getSpecializedTemplate();
  }
  return name->getIdentifier() && name->getDeclContext()->isFileContext() &&
         name->getASTContext().getSourceManager().isBeforeInTranslationUnit(
             name->getCanonicalDecl()->getLocation(), region.location);
}

/// A test for each parameter, which every compiler evaluates alike; empty where
/// there is none.
std::vector<std::string> portableTests(const FunctionDecl *function,
                                       const SourceRegion &region) {
  const ASTContext &ast = function->getASTContext();
  std::vector<std::string> tests;
  for (const auto &[name, argument] : parametersOf(function)) {
    std::string &test = tests.emplace_back();
    if (name.empty())
      continue;
    if (argument.getKind() == TemplateArgument::Integral)
      test = llvm::formatv("(long long){0} == {1}", name, literalOf(argument));
    else if (argument.getKind() == TemplateArgument::Type &&
             isNameable(argument, region))
      test = llvm::formatv("__is_same({0}, {1})", name,
                           spellType(argument.getAsType(), ast));
  }
  return tests;
}

/// The function's signature with its template arguments, as Clang prints it,
/// less the paths in the names of lambdas, which depend on the build.
std::vector<std::string> signaturePieces(const FunctionDecl *function) {
  std::string signature = PredefinedExpr::ComputeName(
      PredefinedIdentKind::PrettyFunction, function);
  llvm::Regex path("(.*) at .*(:[0-9]+:[0-9]+\\).*)");
  std::vector<std::string> pieces;
  SmallVector<StringRef> match;
  while (path.match(signature, &match)) {
    pieces.insert(pieces.begin(), match[2].str());
    signature = match[1].str();
  }
  pieces.insert(pieces.begin(), signature);
  return pieces;
}

/// A test that the pieces appear, in order, in __PRETTY_FUNCTION__.
std::string signatureTest(ArrayRef<std::string> pieces) {
  std::string quoted;
  llvm::raw_string_ostream stream(quoted);
  stream.write_escaped(llvm::join(pieces, "\n"));
  return "[](const char *__stencil_text, const char *__stencil_key) { "
         "for (int __stencil_n = 0; *__stencil_key;) { "
         "if (!__stencil_key[__stencil_n]) return true; "
         "if (__stencil_key[__stencil_n] == '\\n') __stencil_text += "
         "__stencil_n, "
         "__stencil_key += __stencil_n + 1, __stencil_n = 0; "
         "else if (!__stencil_text[__stencil_n]) return false; "
         "else if (__stencil_text[__stencil_n] == __stencil_key[__stencil_n]) "
         "++__stencil_n; "
         "else ++__stencil_text, __stencil_n = 0; } return true; "
         "}(__PRETTY_FUNCTION__, \"" +
         quoted + "\")";
}

template <class Range> bool areDistinct(const Range &values) {
  return std::set(values.begin(), values.end()).size() == values.size();
}

} // namespace

std::string conditionOf(const FunctionDecl *function) {
  std::vector<std::string> tests =
      portableTests(function, {.location = function->getBody()->getBeginLoc()});
  llvm::erase(tests, "");
  return llvm::join(tests, " && ");
}

bool distinguishInstances(ASTContext &ast, SourceRegion &region) {
  if (region.instances.size() == 1)
    return true;

  std::vector<std::vector<std::string>> tests;
  tests.reserve(region.instances.size());
  for (const Instance &instance : region.instances)
    tests.push_back(portableTests(instance.function, region));
  // A test is of use only if every instance has one for that parameter.
  std::vector<std::string> conditions(tests.size(), "true");
  for (size_t parameter = 0; parameter < tests.front().size(); ++parameter)
    if (llvm::none_of(tests, [&](auto &own) { return own[parameter].empty(); }))
      for (auto [condition, own] : llvm::zip(conditions, tests))
        condition = condition == "true"
                        ? own[parameter]
                        : llvm::join_items(" && ", condition, own[parameter]);

  bool needsClang = !areDistinct(conditions);
  for (auto [instance, condition] : llvm::zip(region.instances, conditions)) {
    if (needsClang)
      condition = signatureTest(signaturePieces(instance.function));
    instance.condition = condition;
    instance.needsClang = needsClang;
  }
  return areDistinct(conditions);
}

} // namespace stencil::frontend
