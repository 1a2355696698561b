#include "frontend/host/Skeleton.h"

#include "frontend/host/HostLinks.h"
#include "frontend/host/SourceText.h"
#include "frontend/import/ImportContext.h"
#include "frontend/program/OtherFiles.h"
#include "frontend/regions/Instantiations.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// The size of `__stencil_blank`.
constexpr int64_t kBlankBytes = 4096;

bool isSpellable(QualType type) {
  const ArrayType *array = type->getAsArrayTypeUnsafe();
  if (array || type->isPointerType() || type->isReferenceType())
    return isSpellable(array ? array->getElementType()
                             : type->getPointeeType());
  const TagDecl *tag = type->getAsTagDecl();
  if (const auto *record =
          dyn_cast_or_null<ClassTemplateSpecializationDecl>(tag))
    return llvm::all_of(record->getTemplateArgs().asArray(),
                        [](const TemplateArgument &argument) {
                          return argument.getKind() != TemplateArgument::Type ||
                                 isSpellable(argument.getAsType());
                        });
  return !tag || tag->hasNameForLinkage();
}

bool hasVisibleEnd(const VarDecl *variable) {
  const CXXRecordDecl *record =
      innermostOf(variable->getType())->getAsCXXRecordDecl();
  if (!record || record->hasTrivialDestructor())
    return variable->hasAttr<CleanupAttr>();
  return !record->isInStdNamespace() ||
         !llvm::is_contained<StringRef>({"basic_string", "vector"},
                                        record->getName()) ||
         runsOwnCode(record->getDestructor());
}

/// Whether zeros will do for a value that nothing looks at.
static bool canMakeUp(QualType type, const ASTContext &ast) {
  return isSpellable(type) &&
         (type->isVoidType() || type->isReferenceType() ||
          (type.isTriviallyCopyableType(ast) &&
           ast.getTypeSizeInChars(type).getQuantity() <= kBlankBytes));
}

static const Expr *objectOf(const CallExpr *call) {
  if (const auto *member = dyn_cast<CXXMemberCallExpr>(call))
    return member->getImplicitObjectArgument();
  return isa<CXXOperatorCallExpr>(call) &&
                 isa<CXXMethodDecl>(call->getDirectCallee())
             ? call->getArg(0)
             : nullptr;
}

bool canSteer(const CallExpr *call, const FunctionDecl *definition,
              ArrayRef<const Expr *> arguments, const ImportParts &parts) {
  const ASTContext &ast = definition->getASTContext();
  const auto *body = dyn_cast<CompoundStmt>(definition->getBody());
  if (!body || !body->getLBracLoc().isFileID() ||
      ast.getSourceManager().isInSystemHeader(body->getLBracLoc()) ||
      !canMakeUp(definition->getReturnType(), ast) ||
      isa<CXXConversionDecl>(definition))
    return false;
  auto isHosts = [&](const Expr *expression) {
    const VarDecl *variable = asVariable(bare(expression));
    return variable && !parts.context.frame->variables.contains(variable);
  };
  const Expr *object = objectOf(call);
  if (isLambdaCallOperator(definition)) {
    // The text of the region's own lambdas may itself be copied.
    if (!object || !isHosts(object) ||
        parts.uses.isInRegion(definition->getLocation()))
      return false;
  } else if (definition->isConstexpr() ||
             (isa<CXXOperatorCallExpr>(call) && !object) ||
             (object && !isSpellable(object->getType()))) {
    return false;
  }
  return llvm::all_of(
      llvm::zip(definition->parameters(), arguments), [&](auto pair) {
        auto [parameter, argument] = pair;
        const auto *copy = dyn_cast<CXXConstructExpr>(bare(argument));
        const Expr *source =
            copy && copy->getNumArgs() == 1 ? copy->getArg(0) : argument;
        const CXXRecordDecl *record =
            parameter->getType()->getAsCXXRecordDecl();
        if (!isSpellable(parameter->getType()))
          return isa<LambdaExpr>(bare(source)) || isHosts(source);
        // If the device cannot hold an argument's type, the host evaluates the
        // real argument.
        return canMakeUp(parameter->getType(), ast) ||
               (record && shapeOf(parameter->getType()) == Shape::Opaque);
      });
}

namespace {

using Sites = ArrayRef<const HostSite *>;

class SkeletonPrinter {
public:
  SkeletonPrinter(HostLinks &links, const ImportParts &parts,
                  Captures &captures)
      : context(parts.context), files(parts.files), links(links),
        captures(captures) {}

  std::string printRegion(Sites sites);

private:
  /// Where a skeleton stands.
  struct Scope {
    const FunctionDecl *function;
    SourceLocation start;

    const ASTContext &ast() const { return function->getASTContext(); }
    bool isCxx() const { return ast().getLangOpts().CPlusPlus; }
  };

  /// Runs one of the sites. Their paths agree on the first `depth` steps.
  std::string choice(Sites sites, size_t depth, const Scope &scope);
  std::string loop(Sites sites, size_t depth, const Scope &scope);
  std::string site(const HostSite &site, Sites inside, const Scope &scope);
  std::string call(const SteeredCall &call, Sites inside, size_t depth,
                   const Scope &scope);
  std::string callText(const SteeredCall &call, const Scope &scope);
  void insertInto(const SteeredCall &call, const std::string &skeleton);
  std::string declare(ArrayRef<NamedLocal> names, const Scope &scope);
  std::string copy(const Stmt *code, const HostSite *site, const Scope &scope);
  std::string tagOf(const SteeredCall &call) const {
    return formatv("\"{0} {1}\"", context.instance.name, call.id);
  }

  ImportContext &context;
  OtherFiles &files;
  HostLinks &links;
  Captures &captures;
};

} // namespace

static std::string typeOf(QualType type, const ASTContext &ast) {
  const TagDecl *tag = type->getPointeeOrArrayElementType()->getAsTagDecl();
  if (!ast.getLangOpts().CPlusPlus || type->isVariablyModifiedType() ||
      (tag && tag->getParentFunctionOrMethod()))
    return formatv("__typeof__({0})", type.getCanonicalType().getAsString(
                                          ast.getPrintingPolicy()));
  return formatv("__typeof__({0})", spellType(type, ast));
}

static std::string valueAt(StringRef address, QualType type,
                           const ASTContext &ast) {
  return formatv("(*({0} *){1})",
                 typeOf(type.getNonReferenceType().getUnqualifiedType(), ast),
                 address);
}

static std::string blankOf(QualType type, const ASTContext &ast) {
  if (type->isVariablyModifiedType())
    return "__stencil_blank()";
  // Use 1 for an integer, since it may be the extent of an array.
  if (type->isIntegerType() && !type->isEnumeralType())
    return formatv("({0})1", typeOf(type.getUnqualifiedType(), ast));
  std::string value = valueAt("__stencil_blank()", type, ast);
  if (!type->isReferenceType())
    return value;
  return formatv("static_cast<{0} {1}>({2})",
                 typeOf(type.getNonReferenceType(), ast),
                 type->isRValueReferenceType() ? "&&" : "&", value);
}

static std::string within(Sites sites) {
  return formatv("__stencil_within({0}, {1})", sites.front()->id,
                 sites.back()->id);
}

std::string SkeletonPrinter::copy(const Stmt *code, const HostSite *site,
                                  const Scope &scope) {
  SmallVector<std::pair<const Expr *, std::string>> replaced;
  if (site)
    for (auto [operand, number] : site->supplied)
      replaced.emplace_back(
          operand, formatv("(({0}){1})", typeOf(number->type, scope.ast()),
                           valueAt(links.addressOf(*number), number->type,
                                   scope.ast())));
  return copyOfText(code, scope.start, replaced, scope.ast());
}

std::string SkeletonPrinter::declare(ArrayRef<NamedLocal> names,
                                     const Scope &scope) {
  std::string text;
  for (const NamedLocal &local : names) {
    QualType type = local.declaration->getType().getNonReferenceType();
    StringRef name = local.declaration->getName();
    std::string address = links.addressOf(*local.object);
    if (local.isReference)
      address.insert(0, "*(void **)");
    if (scope.isCxx() && !type->isVariablyModifiedType())
      text += formatv("{0} &{1} = *({0} *){2}; ", typeOf(type, scope.ast()),
                      name, address);
    else
      text += formatv("{0} {1}; __stencil_locate({2}, (void *)&{1}); ",
                      typeOf(type.getUnqualifiedType(), scope.ast()), name,
                      links.placeOf(*local.object));
  }
  return text;
}

std::string SkeletonPrinter::site(const HostSite &site, Sites inside,
                                  const Scope &scope) {
  std::string text = declare(site.names, scope) + "__stencil_arrive(); { ";
  if (site.kind == HostSite::Kind::Value) {
    std::string value = "(" + copy(site.code[0], &site, scope) + ")";
    text += formatv(
        "{0} = {1}; ",
        valueAt(links.addressOf(*site.result), site.result->type, scope.ast()),
        site.result->type->isBooleanType() ? value + " ? 1 : 0" : value);
  } else {
    for (const Stmt *statement : site.code)
      text += copy(statement, &site, scope) + "; ";
  }
  for (const NamedLocal &number : site.declared)
    text += formatv("{0} = {1}; ",
                    valueAt(links.addressOf(*number.object),
                            number.object->type, scope.ast()),
                    number.declaration->getName());
  const HostSite *end = nullptr;
  if (!inside.empty() && inside.back()->kind == HostSite::Kind::ScopeEnd &&
      inside.back()->path.back().opener == &site)
    end = inside.consume_back();
  // A destructor that an exception runs must find the arrays up to date.
  if (end)
    text += formatv("int __stencil_end{0} __attribute__((__cleanup__("
                    "__stencil_close), __unused__)) = {0}; ",
                    end->id);
  text += "__stencil_depart(); " + loop(inside, site.path.size() + 1, scope);
  return text + (end ? "__stencil_reach_end(); } __stencil_depart(); " : "} ");
}

std::string SkeletonPrinter::callText(const SteeredCall &call,
                                      const Scope &scope) {
  const ASTContext &ast = scope.ast();
  const FunctionDecl *callee = call.expression->getDirectCallee();
  const Expr *object = objectOf(call.expression);
  std::string text;
  if (isLambdaCallOperator(call.definition)) {
    text = copy(bare(object), nullptr, scope);
  } else if (!callee) {
    text = formatv("(({0}){1})",
                   typeOf(call.expression->getCallee()->getType(), ast),
                   links.addressOf(call.definition));
  } else if (!object && !isa<MemberExpr>(bare(call.expression->getCallee()))) {
    text = copy(call.expression->getCallee(), nullptr, scope);
  } else {
    // The object is that of the method which the device chose.
    const auto *method = cast<CXXMethodDecl>(call.definition);
    QualType type = method->isInstance()
                        ? method->getFunctionObjectParameterType()
                        : ast.getCanonicalTagType(method->getParent());
    const auto *access =
        dyn_cast<MemberExpr>(bare(call.expression->getCallee()));
    llvm::raw_string_ostream stream(text);
    stream << formatv("(({0} *){1})->", typeOf(type, ast),
                      call.self ? "*(void **)" + links.addressOf(*call.self)
                                : "__stencil_blank()");
    if (method->isVirtual())
      stream << method->getParent()->getName() << "::";
    stream << method->getDeclName();
    if (access && access->hasExplicitTemplateArgs())
      printTemplateArgumentList(stream, access->template_arguments(),
                                ast.getPrintingPolicy());
  }

  SmallVector<std::string> arguments;
  for (auto [position, argument] : llvm::enumerate(call.arguments)) {
    const FunctionDecl *declared =
        callee && position < callee->getNumParams() ? callee : call.definition;
    if (isa<CXXDefaultArgExpr>(argument))
      break;
    arguments.push_back(
        call.evaluated.contains(argument) ||
                llvm::is_contained(call.closures, argument)
            ? copy(argument, nullptr, scope)
            : blankOf(declared->getParamDecl(position)->getType(), ast));
  }
  return formatv("{0}({1})", text, llvm::join(arguments, ", "));
}

void SkeletonPrinter::insertInto(const SteeredCall &call,
                                 const std::string &skeleton) {
  const FunctionDecl *function = call.definition;
  const ASTContext &ast = function->getASTContext();
  llvm::SaveAndRestore atCall(context.point, call.expression->getExprLoc());
  files.requireHostSource(function, "it holds a host statement");
  if (isLambdaCallOperator(function) && captures.needsClang)
    context.refuse("a lambda that holds both sweeps and a host statement must "
                   "be written in the function that has the region",
                   "make it a function");
  QualType result = function->getReturnType();
  std::string text =
      formatv("if (__stencil_enters({0})) {{ {1} return {2}; }", tagOf(call),
              skeleton, result->isVoidType() ? "" : blankOf(result, ast));
  if (std::string condition = conditionOf(function); !condition.empty())
    text = formatv("if constexpr ({0}) {{ {1} }", condition, text);
  SourceLocation start = function->getBody()->getBeginLoc().getLocWithOffset(1);
  captures.insertions.push_back({start.getRawEncoding(), 0,
                                 " __STENCIL_QUIET " + text +
                                     " __STENCIL_LOUD" +
                                     lineMarker(start, ast)});

  // The linker might otherwise take another file's copy, with no skeleton.
  const FunctionDecl *written = function->getTemplateInstantiationPattern();
  written = written ? written : function;
  if (function->isExternallyVisible() && !isLambdaCallOperator(function) &&
      (function->isInlined() || written != function) &&
      !ast.getSourceManager().isInMainFile(start))
    captures.insertions.push_back(
        {ast.getSourceManager()
             .getExpansionLoc(written->getInnerLocStart())
             .getRawEncoding(),
         0,
         std::string("__attribute__((__always_inline__)) ") +
             (function->isInlined() ? "" : "inline ")});
}

std::string SkeletonPrinter::call(const SteeredCall &call, Sites inside,
                                  size_t depth, const Scope &scope) {
  Scope callee{call.definition, call.definition->getBody()->getBeginLoc()};
  SmallVector<NamedLocal> names = call.names;
  if (call.site) {
    names = call.site->names;
    for (const NamedLocal &name : call.names)
      if (llvm::none_of(names, [&](const NamedLocal &other) {
            return other.declaration == name.declaration;
          }))
        names.push_back(name);
  }
  insertInto(call, call.site
                       ? "__stencil_depart(); " + loop(inside, depth, callee)
                       : choice(inside, depth, callee));
  return formatv("{0}{1}__stencil_call_into({2}); (void){3}; "
                 "__stencil_come_back(); ",
                 declare(names, scope), call.site ? "__stencil_arrive(); " : "",
                 tagOf(call), callText(call, scope));
}

std::string SkeletonPrinter::choice(Sites sites, size_t depth,
                                    const Scope &scope) {
  std::string text;
  while (!sites.empty()) {
    const HostSite &first = *sites.front();
    std::string body;
    size_t step = depth;
    for (; step < first.path.size() && first.path[step].declaration; ++step)
      body += "{ " + copyOfDeclaration(first.path[step].declaration);
    size_t opened = step - depth;

    const SteeredCall *steered =
        step < first.path.size() ? first.path[step].call : first.call;
    PathStep next{.opener = steered ? nullptr : &first, .call = steered};
    size_t own = step == first.path.size();
    Sites inside = sites.drop_front(own).take_while([&](const HostSite *site) {
      return site->path.size() > step && site->path[step] == next;
    });
    body += steered ? call(*steered, inside, step + 1, scope)
                    : site(first, inside, scope);
    text += formatv("\nif ({0}) {{ {1}{2}} else ",
                    within(own ? sites.take_front() : inside), body,
                    std::string(opened, '}'));
    sites = sites.drop_front(own + inside.size());
  }
  return text + "__stencil_lost(); ";
}

std::string SkeletonPrinter::loop(Sites sites, size_t depth,
                                  const Scope &scope) {
  if (sites.empty())
    return "";
  return formatv("while ({0}) {{ {1}} ", within(sites),
                 choice(sites, depth, scope));
}

std::string SkeletonPrinter::printRegion(Sites sites) {
  return loop(sites, 0, {context.instance.function, context.region.location});
}

void printSkeletons(Sites sites, HostLinks &links, const ImportParts &parts,
                    Captures &captures) {
  captures.skeleton =
      SkeletonPrinter(links, parts, captures).printRegion(sites);
}

} // namespace stencil::frontend
