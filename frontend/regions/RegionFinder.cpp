#include "frontend/Frontend.h"
#include "frontend/Refusal.h"
#include "frontend/Syntax.h"
#include "frontend/regions/Instantiations.h"
#include "frontend/regions/Markers.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {
namespace {

std::string identifierFrom(StringRef name) {
  std::string identifier;
  for (char character : name)
    if (llvm::isAlnum(character) || character == '_')
      identifier += character;
    else
      identifier += "_" + llvm::toHex(StringRef(&character, 1));
  return identifier;
}

StringRef defaultName(const DeclContext *context) {
  for (; context; context = context->getParent())
    if (const auto *named = dyn_cast<NamedDecl>(context);
        named && named->getIdentifier())
      return named->getName();
  return "kernel";
}

class RegionFinder : public DynamicRecursiveASTVisitor {
public:
  RegionFinder(ASTContext &ast, const FrontendOptions &options)
      : ast(ast), sources(ast.getSourceManager()), options(options) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  std::vector<SourceRegion> run() {
    TraverseAST(ast);
    llvm::sort(regions, [&](const auto &left, const auto &right) {
      return sources.isBeforeInTranslationUnit(left.location, right.location);
    });
    for (SourceRegion &region : regions)
      finish(region);
    return std::move(regions);
  }

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration || sources.isInSystemHeader(declaration->getLocation()))
      return true;
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitFunctionDecl(FunctionDecl *candidate) override {
    if (!candidate->doesThisDeclarationHaveABody() || !candidate->getBody() ||
        !visited.insert(candidate).second)
      return true;
    function = candidate;
    if (isKernel())
      addFunction();
    else
      search(function->getBody());
    return true;
  }

private:
  void refuse(SourceLocation location, const Twine &message,
              const Twine &remedy) {
    // A template would repeat the error for each instantiation.
    if (refused.insert(location).second)
      report(ast.getDiagnostics(), {location, message.str(), remedy.str()});
  }

  bool isKernel() {
    return llvm::any_of(
               options.functions,
               [&](StringRef name) { return isNamed(function, name); }) ||
           llvm::any_of(function->attrs(), isKernelAttribute);
  }

  CharSourceRange charactersOf(SourceRange range) const {
    return Lexer::getAsCharRange(
        SourceRange(sources.getExpansionLoc(range.getBegin()),
                    sources.getExpansionRange(range.getEnd()).getEnd()),
        sources, ast.getLangOpts());
  }

  /// Clang ends a statement before its semicolon, and a directive before the
  /// statement that it governs.
  SourceLocation endOf(const Stmt *statement) const {
    SourceLocation end =
        sources.getExpansionRange(statement->getEndLoc()).getEnd();
    if (SmallVector<const Stmt *> parts = partsOf(statement);
        !parts.empty() && !isa<Expr, DeclStmt, CompoundStmt>(statement))
      end = std::max(end, endOf(parts.back()));
    std::optional<Token> next =
        Lexer::findNextToken(end, sources, ast.getLangOpts());
    return next && next->is(tok::semi) ? next->getLocation() : end;
  }

  /// Looks into the braces, or the `do ... while (0)`, that make a macro's body
  /// one statement.
  const Stmt *withoutMacroWrapper(const Stmt *statement) const {
    const auto *block = dyn_cast<CompoundStmt>(statement);
    const auto *once = dyn_cast<DoStmt>(statement);
    bool repeats = true;
    if ((!block && !once) || !statement->getBeginLoc().isMacroID())
      return statement;
    if (block && block->size() == 1)
      return withoutMacroWrapper(block->body_front());
    if (once && !once->getCond()->isValueDependent() &&
        once->getCond()->EvaluateAsBooleanCondition(repeats, ast) && !repeats)
      return withoutMacroWrapper(once->getBody());
    return statement;
  }

  void search(const Stmt *statement) {
    if (isa<LambdaExpr>(statement))
      return;
    SmallVector<const Stmt *> parts = partsOf(statement);
    for (size_t i = 0; i < parts.size(); ++i) {
      size_t first = i;
      std::optional<SourceRegion> region;
      if (std::optional<StencilPragma> pragma =
              asStencilPragma(withoutMacroWrapper(parts[i])))
        region = readPragma(*pragma, parts[i]);
      else if (isScopPragma(parts[i]))
        region = readScop(parts, i);
      else if (isEndScopPragma(parts[i]))
        refuse(sources.getFileLoc(parts[i]->getBeginLoc()),
               "'#pragma endscop' has no '#pragma scop' in its block",
               "put the two pragmas in the same block");
      else
        search(parts[i]);
      if (!region)
        continue;
      SourceLocation before =
          first ? parts[first - 1]->getEndLoc() : statement->getBeginLoc();
      // A spare semicolon may have been taken for the region's own.
      while (i + 1 < parts.size() && isa<NullStmt>(parts[i + 1]) &&
             isa<CompoundStmt>(statement))
        ++i;
      SourceLocation after = i + 1 < parts.size() ? parts[i + 1]->getBeginLoc()
                             : isa<CompoundStmt>(statement)
                                 ? statement->getEndLoc()
                                 : SourceLocation();
      if (standsAlone(*region, before, after))
        add(std::move(*region));
    }
  }

  /// Whether the region's text holds nothing else, given its neighbours.
  bool standsAlone(const SourceRegion &region, SourceLocation before,
                   SourceLocation after) {
    auto isInside = [&](SourceLocation neighbour) {
      neighbour = sources.getExpansionLoc(neighbour);
      return neighbour.isValid() && region.location <= neighbour &&
             neighbour < region.body.getEnd() &&
             sources.isWrittenInSameFile(neighbour, region.location);
    };
    if (!isInside(before) && !isInside(after) &&
        sources.isWrittenInSameFile(region.body.getBegin(),
                                    region.body.getEnd()))
      return true;
    refuse(region.location,
           "the region is only part of a macro or of an included file, so its "
           "text cannot be replaced",
           "put the pragma and the whole loop in one file, outside the macro");
    return false;
  }

  std::optional<SourceRegion> readPragma(const StencilPragma &pragma,
                                         const Stmt *whole) {
    CharSourceRange marker =
        charactersOf({pragma.marker->getIfLoc(), pragma.marker->getElseLoc()});
    const Stmt *body = pragma.marker->getElse();
    const Stmt *inner = withoutDirectives(body);
    if (!inner || (!isLoop(inner) && !isa<CompoundStmt>(inner))) {
      refuse(marker.getBegin(),
             "'#pragma stencil' must precede a loop or a block",
             "put braces round the statements to translate");
      return std::nullopt;
    }
    SourceRegion region{SourceRegion::Kind::Pragma, marker.getBegin(),
                        charactersOf({body->getBeginLoc(), endOf(body)})};
    // One macro may hold both the pragma and the loop.
    if (sources.getExpansionLoc(whole->getBeginLoc()) ==
        region.body.getBegin()) {
      region.body = charactersOf({whole->getBeginLoc(), endOf(whole)});
    } else {
      region.markers.push_back(marker);
      // The body takes in any directive that this compile ignores.
      if (SourceLocation next = firstTokenFrom(marker.getEnd());
          !endsConditional(next))
        region.body.setBegin(next);
    }
    Instance &instance = region.instances.emplace_back(
        Instance{.name = pragma.name.str(), .statements = {body}});
    if (!function->isDependentContext())
      for (auto [size, value] : pragma.binds)
        addBinding(instance, size, value);
    return region;
  }

  SourceLocation firstTokenFrom(SourceLocation start) const {
    Token token;
    Lexer::getRawToken(start, token, sources, ast.getLangOpts(),
                       /*IgnoreWhiteSpace=*/true);
    return token.getLocation();
  }

  bool endsConditional(SourceLocation location) const {
    StringRef text = sources.getCharacterData(location);
    return text.consume_front("#") && (text.ltrim().starts_with("endif") ||
                                       text.ltrim().starts_with("el"));
  }

  void addBinding(Instance &instance, const Expr *size, const Expr *value) {
    Expr::EvalResult constant;
    if (!size->getType()->isIntegralOrEnumerationType())
      refuse(size->getExprLoc(), "only an integer can be bound",
             "remove this binding: other values are passed at each launch");
    else if (!value->EvaluateAsInt(constant, ast) ||
             !constant.Val.getInt().isRepresentableByInt64())
      refuse(value->getExprLoc(), "a size must be bound to an integer constant",
             "write a constant, or use --bind-at-launch");
    else
      instance.bindings.push_back({size, constant.Val.getInt().getExtValue()});
  }

  /// Leaves `position` at the closing pragma.
  std::optional<SourceRegion> readScop(ArrayRef<const Stmt *> block,
                                       size_t &position) {
    CharSourceRange open = charactersOf(block[position]->getSourceRange());
    ArrayRef<const Stmt *> rest = block.drop_front(position + 1);
    ArrayRef<const Stmt *> body = rest.take_until(isEndScopPragma);
    if (body.size() == rest.size()) {
      refuse(open.getBegin(),
             "'#pragma scop' has no '#pragma endscop' in its block",
             "put the two pragmas in the same block");
      return std::nullopt;
    }
    position += body.size() + 1;
    checkDeclarationsStayInside(body, rest.drop_front(body.size()));
    CharSourceRange close = charactersOf(block[position]->getSourceRange());
    return SourceRegion{SourceRegion::Kind::Scop,
                        open.getBegin(),
                        CharSourceRange::getCharRange(
                            firstTokenFrom(open.getEnd()), close.getBegin()),
                        {open, close},
                        {Instance{.statements = body.vec()}}};
  }

  void checkDeclarationsStayInside(ArrayRef<const Stmt *> body,
                                   ArrayRef<const Stmt *> after) {
    for (const Stmt *statement : body)
      if (const auto *group = dyn_cast<DeclStmt>(statement))
        for (const Decl *declaration : group->decls())
          if (declaration->hasAttr<CleanupAttr>() ||
              llvm::any_of(after, [&](const Stmt *later) {
                return mentions(later, declaration);
              }))
            refuse(declaration->getLocation(),
                   "this is declared in the region and used after it",
                   "declare it above '#pragma scop'");
  }

  void addFunction() {
    const auto *body = dyn_cast<CompoundStmt>(function->getBody());
    if (!body || body->getLBracLoc().isMacroID() ||
        body->getRBracLoc().isMacroID()) {
      refuse(function->getLocation(),
             "the body of a kernel must be a plain block, written outside any "
             "macro",
             "mark a loop inside it with '#pragma stencil'");
      return;
    }
    SourceRegion region{
        SourceRegion::Kind::Function,
        sources.getExpansionLoc(function->getLocation()),
        CharSourceRange::getCharRange(body->getLBracLoc().getLocWithOffset(1),
                                      body->getRBracLoc())};
    for (const FunctionDecl *declaration : function->redecls())
      for (const Attr *attribute : declaration->attrs())
        if (isKernelAttribute(attribute) && !attribute->isInherited() &&
            attribute->getLocation().isFileID())
          region.markers.push_back(charactersOf(attribute->getRange()));
    region.instances.push_back(
        {.statements = {body->body_begin(), body->body_end()}});
    add(std::move(region));
  }

  /// A pragma inside a region is part of it, and still binds its sizes.
  void addNestedBindings(Instance &instance) {
    for (const Stmt *statement : instance.statements)
      contains(statement, [&](const Stmt *part) {
        if (std::optional<StencilPragma> pragma = asStencilPragma(part))
          for (auto [size, value] : pragma->binds)
            addBinding(instance, size, value);
        return false;
      });
  }

  /// A launch stands at the region's start, so nothing may come in elsewhere.
  void checkNoJumpEnters(const Instance &instance) {
    llvm::DenseSet<const Stmt *> inside;
    for (const Stmt *statement : instance.statements)
      contains(statement, [&](const Stmt *part) {
        if (isa<SwitchStmt, SwitchCase, LabelStmt, GotoStmt>(part))
          inside.insert(part);
        return false;
      });
    auto check = [&](const Stmt *label) {
      if (inside.contains(label))
        refuse(label->getBeginLoc(),
               "a jump from outside enters the region here",
               "put the label before the pragma");
    };
    contains(function->getBody(), [&](const Stmt *part) {
      if (inside.contains(part))
        return false;
      if (const auto *jump = dyn_cast<GotoStmt>(part))
        check(jump->getLabel()->getStmt());
      if (const auto *target = dyn_cast<AddrLabelExpr>(part))
        check(target->getLabel()->getStmt());
      if (const auto *choice = dyn_cast<SwitchStmt>(part))
        for (const SwitchCase *label = choice->getSwitchCaseList(); label;
             label = label->getNextSwitchCase())
          check(label);
      return false;
    });
  }

  void add(SourceRegion found) {
    if (function->isConstexpr() && !isLambdaCallOperator(function))
      refuse(found.location, "a region cannot be in a constexpr function",
             "remove 'constexpr' from '" + function->getNameAsString() + "'");
    Instance instance = std::move(found.instances.front());
    found.instances.clear();
    auto region = llvm::find_if(regions, [&](const SourceRegion &known) {
      return known.body.getBegin() == found.body.getBegin();
    });
    if (region == regions.end())
      region = regions.insert(region, std::move(found));
    if (function->isDependentContext())
      return;
    instance.function = function;
    addNestedBindings(instance);
    checkNoJumpEnters(instance);
    region->instances.push_back(std::move(instance));
  }

  void finish(SourceRegion &region) {
    for (Instance &instance : region.instances) {
      std::string stem =
          identifierFrom(instance.name.empty() ? defaultName(instance.function)
                                               : instance.name);
      instance.name = stem;
      for (int count = 2; !names.insert(instance.name).second; ++count)
        instance.name = stem + "_" + std::to_string(count);
    }
    if (region.instances.empty())
      warn(ast.getDiagnostics(), region.location,
           "this region is in a template that is never instantiated");
    else if (!distinguishInstances(ast, region))
      refuse(region.location,
             "the instantiations of this region cannot be told apart",
             "give the template an integer parameter that differs in each");
  }

  ASTContext &ast;
  const SourceManager &sources;
  const FrontendOptions &options;
  const FunctionDecl *function = nullptr;
  std::vector<SourceRegion> regions;
  llvm::DenseSet<const FunctionDecl *> visited;
  llvm::DenseSet<SourceLocation> refused;
  llvm::StringSet<> names;
};

} // namespace
} // namespace stencil::frontend

bool stencil::isNamed(const FunctionDecl *function, StringRef name) {
  return name == function->getNameAsString() ||
         name == function->getQualifiedNameAsString();
}

std::vector<stencil::SourceRegion>
stencil::findRegions(ASTContext &ast, const FrontendOptions &options) {
  return frontend::RegionFinder(ast, options).run();
}
