#include "tools/driver/checks/OpenMpChecks.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace stencil {
namespace {

/// An OpenMP directive, or a macro that some compile turns into one.
struct Construct {
  SourceRange directive;
  std::string text;
  const Stmt *body = nullptr;
  /// From the directive to the end of its body.
  SourceRange range;

  /// Whether it has one of these words, which `|` separates.
  bool says(const llvm::Twine &words) const {
    return llvm::Regex(
               ("(^|[^[:alnum:]_])(" + words + ")([^[:alnum:]_]|$)").str())
        .match(text);
  }
  bool lists(StringRef clause, const VarDecl *variable) const {
    return says(clause + " *\\(([^()]*[ ,])?" +
                llvm::Regex::escape(variable->getName()) + "([ ,][^()]*)?\\)");
  }
  bool privatises(const VarDecl *variable) const;
};

/// The places that name a variable.
struct Mentions : ConstDynamicRecursiveASTVisitor {
  struct Mention {
    SourceLocation place;
    bool isAssignment;
    const FunctionDecl *function;
  };

  bool TraverseDecl(const Decl *declaration) override;
  bool VisitStmt(const Stmt *statement) override;

  const VarDecl *variable = nullptr;
  const FunctionDecl *function = nullptr;
  llvm::DenseSet<const Expr *> assigned;
  std::vector<Mention> found;
};

} // namespace

static const VarDecl *variableIn(const Expr *expression) {
  const auto *name = dyn_cast_or_null<DeclRefExpr>(expression);
  const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  return variable && variable->getIdentifier() ? variable->getCanonicalDecl()
                                               : nullptr;
}

bool Construct::privatises(const VarDecl *variable) const {
  const auto *loop = dyn_cast<ForStmt>(body);
  bool isCounter = loop && loop->getInit() && says("for") && !says("simd") &&
                   variableIn(targetOf(loop->getInit())) == variable;
  return !lists("lastprivate", variable) &&
         (isCounter || lists("(first)?private", variable));
}

bool Mentions::TraverseDecl(const Decl *declaration) {
  if (!declaration ||
      variable->getASTContext().getSourceManager().isInSystemHeader(
          declaration->getLocation()))
    return true;
  if (const auto *entered = dyn_cast<FunctionDecl>(declaration);
      entered && !entered->getParentFunctionOrMethod())
    function = entered;
  return ConstDynamicRecursiveASTVisitor::TraverseDecl(declaration);
}

bool Mentions::VisitStmt(const Stmt *statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(statement);
      binary && binary->getOpcode() == BO_Assign) {
    // In `x = x + 1` the old value is still needed.
    bool readsItself = false;
    if (variableIn(targetOf(binary)) == variable)
      forEachPart(binary->getRHS(), [&](const Stmt *part) {
        readsItself |= variableIn(dyn_cast<Expr>(part)) == variable;
      });
    if (!readsItself)
      assigned.insert(targetOf(binary));
  }
  const auto *name = dyn_cast<DeclRefExpr>(statement);
  if (variableIn(name) == variable)
    found.push_back(
        {variable->getASTContext().getSourceManager().getExpansionLoc(
             name->getLocation()),
         assigned.contains(name), function});
  return true;
}

static std::vector<Construct>
findConstructs(const ASTContext &ast, const Reach &reach,
               ArrayRef<Directive> directives,
               ArrayRef<MacroChecks::Expansion> expanded) {
  const SourceManager &sources = ast.getSourceManager();
  std::vector<Construct> constructs;
  llvm::StringMap<std::string> openMpMacros;
  for (const Directive &directive : directives) {
    Construct construct{directive.range.getAsRange(), directive.text};
    if (!StringRef(directive.text).contains("omp") || !construct.says("omp"))
      continue;
    if (directive.is("define"))
      openMpMacros[directive.operands.front().spelling] += directive.text + " ";
    else if (directive.is("pragma") && reach.covers(directive.range.getBegin()))
      constructs.push_back(std::move(construct));
  }
  for (const MacroChecks::Expansion &expansion : expanded)
    if (auto macro = openMpMacros.find(expansion.name->getName());
        macro != openMpMacros.end())
      constructs.push_back(
          {expansion.range,
           macro->second + Lexer::getSourceText(
                               CharSourceRange::getTokenRange(expansion.range),
                               sources, ast.getLangOpts())
                               .str()});

  // A directive governs the first loop or block that follows it.
  for (Construct &construct : constructs)
    for (const Stmt *statement : reach.statements) {
      if (!isa<ForStmt, CXXForRangeStmt, WhileStmt, CompoundStmt>(statement))
        continue;
      SourceRange range =
          sources.getExpansionRange(statement->getSourceRange()).getAsRange();
      if (range.getBegin() < construct.directive.getEnd() ||
          !sources.isWrittenInSameFile(range.getBegin(),
                                       construct.directive.getEnd()) ||
          (construct.body && construct.range.getBegin() <= range.getBegin()))
        continue;
      construct.body = statement;
      construct.range = range;
    }
  for (Construct &construct : constructs)
    construct.range.setBegin(construct.directive.getBegin());
  return constructs;
}

/// Whether the program may read what one thread, with no private copy, would
/// leave in `variable`. It goes by the order of the text.
static bool isReadAfter(const Construct &construct, const VarDecl *variable,
                        const Reach &reach, ArrayRef<Construct> constructs) {
  const ASTContext &ast = variable->getASTContext();
  Mentions mentions;
  mentions.variable = variable;
  const auto *home = cast_or_null<Decl>(variable->getParentFunctionOrMethod());
  mentions.TraverseDecl(home ? home : ast.getTranslationUnitDecl());

  const FunctionDecl *function = nullptr;
  for (const Mentions::Mention &mention : mentions.found)
    if (isWithin(mention.place, construct.range))
      function = mention.function;
  llvm::erase_if(mentions.found, [&](const Mentions::Mention &mention) {
    return llvm::any_of(constructs, [&](const Construct &other) {
      return other.body && isWithin(mention.place, other.range) &&
             other.privatises(variable);
    });
  });

  // Execution may resume after the construct, or at the top of a loop around
  // it.
  std::vector<SourceLocation> resumptions = {construct.range.getEnd()};
  for (const Stmt *statement : reach.statements)
    if (isa<ForStmt, CXXForRangeStmt, WhileStmt, DoStmt>(statement) &&
        isWithin(construct.range.getBegin(), statement->getSourceRange()))
      resumptions.push_back(statement->getBeginLoc());
  auto startsWithRead = [&](const FunctionDecl *in, SourceLocation from) {
    for (const Mentions::Mention &mention : mentions.found)
      if (mention.function == in && from <= mention.place)
        return !mention.isAssignment;
    return false;
  };
  return llvm::any_of(resumptions,
                      [&](SourceLocation from) {
                        return startsWithRead(function, from);
                      }) ||
         llvm::any_of(mentions.found, [&](const Mentions::Mention &mention) {
           return mention.function != function &&
                  startsWithRead(mention.function, SourceLocation());
         });
}

/// A variable that would end with another value if OpenMP were off.
static const VarDecl *findTellingVariable(const Construct &construct,
                                          const Reach &reach,
                                          ArrayRef<Construct> constructs) {
  llvm::SetVector<const VarDecl *> changed;
  forEachPart(construct.body, [&](const Stmt *part) {
    const Expr *target = targetOf(part);
    while (const auto *element = dyn_cast_or_null<ArraySubscriptExpr>(target)) {
      target = element->getBase()->IgnoreParenImpCasts();
      if (!target->getType()->isArrayType())
        return;
    }
    if (const VarDecl *variable = variableIn(target))
      changed.insert(variable);
  });
  for (const VarDecl *variable : changed)
    if (!isWithin(variable->getLocation(), construct.range) &&
        construct.privatises(variable) &&
        (construct.lists("firstprivate", variable) ||
         isReadAfter(construct, variable, reach, constructs)))
      return variable;
  return nullptr;
}

void assumeSameOpenMp(ASTContext &ast, const Reach &reach,
                      ArrayRef<Directive> directives,
                      ArrayRef<MacroChecks::Expansion> expanded,
                      Captures &captures,
                      std::vector<Assumption> &assumptions) {
  std::vector<Construct> constructs =
      findConstructs(ast, reach, directives, expanded);
  bool isOn = ast.getLangOpts().OpenMP && !ast.getLangOpts().OpenMPSimd;
  for (const Construct &construct : constructs) {
    const VarDecl *variable =
        construct.body ? findTellingVariable(construct, reach, constructs)
                       : nullptr;
    if (variable)
      assumptions.push_back(
          {.place = construct.directive.getBegin(),
           .brokenIfMacros = isOn ? "!defined(_OPENMP)" : "defined(_OPENMP)",
           .problem = llvm::formatv(
               "{0} is private here only under OpenMP, and this file was "
               "translated {1} -fopenmp",
               variable->getName(), isOn ? "with" : "without")});
  }

  // With OpenMP on, the front end refuses these.
  if (!isOn && llvm::any_of(constructs, [](const Construct &construct) {
        return !construct.says("parallel|target|teams") &&
               construct.says("for|loop|sections|single|master|masked|barrier|"
                              "critical|atomic|ordered|taskloop");
      }))
    captures.setup.push_back(launchRequirement(
        "__stencil_team_size() == 1",
        "the region shares work among threads that it did not start; put "
        "'#pragma stencil' before '#pragma omp parallel', and give the "
        "translator -fopenmp too"));
}

} // namespace stencil
