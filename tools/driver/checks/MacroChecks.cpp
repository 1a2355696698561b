#include "tools/driver/checks/MacroChecks.h"

#include "backend/host/LaunchText.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace stencil {

class MacroChecks::Recorder : public PPCallbacks {
public:
  explicit Recorder(MacroChecks &checks) : checks(checks) {}

private:
  void MacroExpands(const Token &name, const MacroDefinition &definition,
                    SourceRange range, const MacroArgs *) override {
    range = checks.sources.getExpansionRange(range).getAsRange();
    if (!checks.sources.isInSystemHeader(range.getBegin()))
      checks.expansions.push_back(
          {name.getIdentifierInfo(), definition.getMacroInfo(), range});
  }
  void If(SourceLocation at, SourceRange, ConditionValueKind value) override {
    if (value != CVK_NotEvaluated)
      checks.outcomes[at] = value == CVK_True;
  }
  void Elif(SourceLocation at, SourceRange test, ConditionValueKind value,
            SourceLocation) override {
    If(at, test, value);
  }
  void Ifdef(SourceLocation at, const Token &,
             const MacroDefinition &macro) override {
    checks.outcomes[at] = bool(macro);
  }
  void Ifndef(SourceLocation at, const Token &,
              const MacroDefinition &macro) override {
    checks.outcomes[at] = !macro;
  }
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Elifdef(SourceLocation at, const Token &name,
               const MacroDefinition &macro) override {
    Ifdef(at, name, macro);
  }
  void Elifndef(SourceLocation at, const Token &name,
                const MacroDefinition &macro) override {
    Ifndef(at, name, macro);
  }

  MacroChecks &checks;
};

MacroChecks::MacroChecks(Preprocessor &preprocessor,
                         const std::vector<Include> &includes)
    : preprocessor(preprocessor), sources(preprocessor.getSourceManager()),
      includes(includes) {
  preprocessor.addPPCallbacks(std::make_unique<Recorder>(*this));
}

std::vector<MacroChecks::Expansion> MacroChecks::complete(Reach &reach) const {
  for (const Include &include : includes)
    if (include.entered.isValid() && reach.covers(include.directive.getBegin()))
      reach.ranges.emplace_back(sources.getLocForStartOfFile(include.entered),
                                sources.getLocForEndOfFile(include.entered));
  std::vector<Expansion> expanded;
  llvm::copy_if(expansions, std::back_inserter(expanded),
                [&](const Expansion &expansion) {
                  return reach.covers(expansion.range.getBegin());
                });
  return expanded;
}

const std::vector<Directive> &MacroChecks::directives() {
  if (scanned)
    return *scanned;
  scanned = scanDirectives(sources.getMainFileID(), preprocessor);
  for (const Include &include : includes)
    if (include.entered.isValid() &&
        !sources.isInSystemHeader(
            sources.getLocForStartOfFile(include.entered)))
      llvm::append_range(*scanned,
                         scanDirectives(include.entered, preprocessor));
  return *scanned;
}

/// Whether a word says how to compile something, and not what it computes.
static bool isQualifier(StringRef word) {
  return word.contains("restrict") || word.contains("inline") ||
         llvm::is_contained({"static", "register", "alignas", "_Alignas",
                             "__attribute__", "__declspec", "_Pragma", "omp"},
                            word);
}

static bool addsCode(const Directive &directive) {
  if (!directive.is("define"))
    return directive.is("include") || directive.is("embed");
  ArrayRef<Directive::Word> words = directive.operands;
  if (words.size() > 1 && words[1].kind == tok::l_paren &&
      words[0].range.getEnd() == words[1].range.getBegin())
    words =
        words.drop_until([](auto &word) { return word.kind == tok::r_paren; });
  return words.size() > 1 && llvm::none_of(words.drop_front(), [](auto &word) {
           return isQualifier(word.spelling);
         });
}

std::vector<MacroChecks::Group> MacroChecks::findGroups() {
  std::vector<Group> open, closed;
  for (const Directive &directive : directives()) {
    StringRef name = directive.name.spelling;
    if (directive.followsCode || addsCode(directive))
      for (Group &group : open)
        group.holdsCode = true;
    if (name.starts_with("if"))
      open.push_back({directive.range.getAsRange()});
    if (open.empty())
      continue;
    if (name.starts_with("if") || name.starts_with("elif"))
      open.back().tests.push_back(&directive);
    if (name == "endif") {
      open.back().range.setEnd(directive.range.getEnd());
      closed.push_back(std::move(open.back()));
      open.pop_back();
    }
  }
  return closed;
}

/// The place, and each `#include` on the way to it.
std::vector<SourceLocation>
MacroChecks::placesLeadingTo(SourceLocation place) const {
  std::vector<SourceLocation> places;
  for (; place.isValid();
       place = sources.getIncludeLoc(sources.getFileID(place)))
    places.push_back(place = sources.getExpansionLoc(place));
  return places;
}

/// Whether the test can be repeated at the end of the host source. It cannot if
/// it uses a macro of the compiler or its library, which may rightly differ, or
/// one that the file redefines later.
bool MacroChecks::canTestAgain(
    const IdentifierInfo *name, SourceLocation place,
    llvm::DenseSet<const IdentifierInfo *> &met) const {
  if (!met.insert(name).second || name->isStr("_OPENMP") ||
      name->isStr("__CHAR_UNSIGNED__"))
    return true;
  const MacroInfo *macro = preprocessor.getMacroInfo(name);
  if (macro != preprocessor.getMacroDefinitionAtLoc(name, place).getMacroInfo())
    return false;
  bool isUsers =
      macro && !macro->isBuiltinMacro() &&
      (sources.isWrittenInCommandLineFile(macro->getDefinitionLoc()) ||
       !sources.isInSystemHeader(macro->getDefinitionLoc()));
  if (!isUsers)
    return !macro && !name->getName().starts_with("__");
  return llvm::all_of(macro->tokens(), [&](const Token &token) {
    return !token.getIdentifierInfo() ||
           canTestAgain(token.getIdentifierInfo(), place, met);
  });
}

std::optional<Assumption>
MacroChecks::sameOutcome(const Directive &test) const {
  SourceLocation place = test.name.range.getBegin();
  auto outcome = outcomes.find(place);
  if (outcome == outcomes.end() || test.operands.empty())
    return std::nullopt;
  llvm::DenseSet<const IdentifierInfo *> met;
  for (const Directive::Word &word : test.operands)
    if (word.kind == tok::raw_identifier &&
        !canTestAgain(preprocessor.getIdentifierInfo(word.spelling), place,
                      met))
      return std::nullopt;

  StringRef name = test.name.spelling;
  std::string condition = "(" + test.text + ")";
  if (name.ends_with("def"))
    condition =
        llvm::formatv("{0}defined({1})", name.ends_with("ndef") ? "!" : "",
                      test.operands.front().spelling);
  if (outcome->second)
    condition = "!" + condition;
  // Compilers differ in which version of OpenMP they claim.
  const IdentifierInfo *openMp = preprocessor.getIdentifierInfo("_OPENMP");
  if (met.contains(openMp) && openMp->hasMacroDefinition())
    condition += " && !defined(_OPENMP)";
  return Assumption{.place = place,
                    .brokenIfMacros = condition,
                    .problem = llvm::formatv(
                        "a kernel depends on #{0} {1}, which was {2} when "
                        "this file was translated",
                        name, test.text, outcome->second ? "true" : "false")};
}

static bool isAssignment(StringRef word) {
  return word == "++" || word == "--" ||
         (word.ends_with('=') &&
          !llvm::is_contained({"==", "!=", "<=", ">="}, word));
}

/// Whether the words after a name, past any subscripts and members, store to
/// it.
static bool goesOnToStore(ArrayRef<std::string> words) {
  int depth = 0;
  for (auto [position, word] : llvm::enumerate(words)) {
    depth += word == "[";
    if (depth == 0 && word != "." &&
        (position == 0 || words[position - 1] != "."))
      return isAssignment(word);
    depth -= word == "]";
  }
  return false;
}

/// Whether text, which may never have been parsed, looks as if it changes what
/// a name in the kernel stands for.
static bool mayChangeMeaning(ArrayRef<std::string> words, const Reach &reach) {
  bool hasTemplate = llvm::is_contained(words, "template");
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    StringRef before = words[i - 1], name = words[i], after = words[i + 1];
    bool followsType =
        (isAsciiIdentifierStart(before.front()) || before == ">") &&
        !llvm::is_contained({"return", "else", "do", "endif"}, before) &&
        !(i > 1 &&
          llvm::is_contained({"if", "ifdef", "ifndef", "elif"}, words[i - 2]));
    if (reach.overloadable.contains(name) &&
        (name == "operator" ||
         (followsType && (after == "(" || (after == "<" && hasTemplate)))))
      return true;

    bool isAggregate = reach.heldAggregates.contains(name);
    if ((!isAggregate && !reach.heldScalars.contains(name)) || before == "." ||
        before == "->")
      continue;
    if (llvm::is_contained({"&", "++", "--", ">>"}, before) ||
        (isAggregate ? goesOnToStore(words.drop_front(i + 1)) ||
                           (after != "[" && after != ".")
                     : isAssignment(after) && before != "*"))
      return true;
  }
  return false;
}

void MacroChecks::assumeSameText(const Reach &reach,
                                 ArrayRef<Expansion> expanded,
                                 SourceLocation region,
                                 std::vector<Assumption> &assumptions) {
  llvm::DenseSet<SourceLocation> starts;
  for (SourceRange range : reach.ranges)
    starts.insert(range.getBegin());
  for (const Expansion &expansion : expanded)
    if (reachedMacros.insert(expansion.macro).second)
      starts.insert(expansion.macro->getDefinitionLoc());
  llvm::DenseSet<SourceLocation> places;
  for (SourceLocation start : starts)
    places.insert_range(placesLeadingTo(start));
  std::vector<SourceLocation> wayToRegion = placesLeadingTo(region);

  for (const Group &group : findGroups()) {
    auto isInside = [&](SourceLocation place) {
      return isWithin(place, group.range);
    };
    // A compile that leaves out the region has no use for its kernel.
    if (!group.holdsCode || llvm::any_of(wayToRegion, isInside))
      continue;
    std::vector<Assumption> tests;
    for (const Directive *test : group.tests)
      if (std::optional<Assumption> assumption = sameOutcome(*test))
        tests.push_back(std::move(*assumption));
    if (!tests.empty() &&
        (reach.covers(group.range.getBegin()) ||
         llvm::any_of(places, isInside) ||
         mayChangeMeaning(wordsIn(group.range, preprocessor), reach)))
      llvm::append_range(assumptions, tests);
  }
}

/// What a macro expands to, if every compiler would spell that alike.
std::optional<std::string> MacroChecks::spellingOf(const MacroInfo &macro,
                                                   int depth) const {
  constexpr int kDeepest = 8;
  if (!macro.isObjectLike() || macro.tokens_empty() || depth > kDeepest ||
      (!sources.isWrittenInCommandLineFile(macro.getDefinitionLoc()) &&
       sources.isInSystemHeader(macro.getDefinitionLoc())))
    return std::nullopt;
  std::string text;
  for (const Token &token : macro.tokens()) {
    std::optional<std::string> word = preprocessor.getSpelling(token);
    if (token.is(tok::hashhash) || isStringLiteral(token.getKind()))
      return std::nullopt;
    if (const IdentifierInfo *name = token.getIdentifierInfo()) {
      if (word->starts_with('_') || isQualifier(*word))
        return std::nullopt;
      if (const MacroInfo *inner = preprocessor.getMacroInfo(name))
        word = spellingOf(*inner, depth + 1);
    }
    if (!word)
      return std::nullopt;
    if (!text.empty() && token.hasLeadingSpace())
      text += ' ';
    text += *word;
  }
  return text;
}

static bool isArithmeticOnNumbers(const MacroInfo &macro) {
  return llvm::all_of(macro.tokens(), [](const Token &token) {
    return token.isOneOf(tok::numeric_constant, tok::l_paren, tok::r_paren,
                         tok::plus, tok::minus, tok::star, tok::slash,
                         tok::lessless);
  });
}

/// A macro's number may reach a kernel indirectly, as through a caller's
/// argument. So every one of the user's macros that was used is checked.
std::string MacroChecks::printSpellings() const {
  llvm::DenseSet<FileID> ownFiles = {sources.getMainFileID()};
  for (const Include &include : includes)
    if (include.isOwn && include.entered.isValid() &&
        ownFiles.contains(sources.getFileID(include.name.getBegin())))
      ownFiles.insert(include.entered);

  std::map<StringRef, std::string> checks;
  for (const IdentifierInfo *name :
       llvm::make_first_range(preprocessor.macros())) {
    const MacroInfo *macro = preprocessor.getMacroInfo(name);
    if (!macro || !macro->isUsed())
      continue;
    SourceLocation place = macro->getDefinitionLoc();
    bool isOwn = ownFiles.contains(sources.getFileID(place)) ||
                 sources.isWrittenInCommandLineFile(place);
    if (!reachedMacros.contains(macro) &&
        !(isOwn && isArithmeticOnNumbers(*macro)))
      continue;
    if (std::optional<std::string> spelling = spellingOf(*macro))
      checks[name->getName()] =
          llvm::formatv("#ifdef {0}\n__STENCIL_SAME_MACRO({0}, {1});\n#endif\n",
                        name->getName(), stringLiteral(*spelling));
  }
  return llvm::join(llvm::make_second_range(checks), "");
}

} // namespace stencil
