#include "tools/driver/HostSource.h"

#include "tools/driver/DiagnosticBridge.h"
#include "tools/driver/Output.h"

#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/Regex.h"

using namespace clang;

namespace stencil {
namespace {

class HostSourcePrinter {
public:
  HostSourcePrinter(Preprocessor &preprocessor,
                    const std::vector<Include> &includes, Edits &edits)
      : preprocessor(preprocessor), sources(preprocessor.getSourceManager()),
        includes(includes), edits(edits) {}

  std::string print();

private:
  FileID includerOf(const Include &include) const {
    return sources.getFileID(include.name.getBegin());
  }
  void findHeadersToCopy();
  std::string printFile(FileID file);
  std::string lineDirective(SourceLocation location) const;
  void nameByFullPath(const Include &include);
  std::string printCommandLineMacros() const;
  std::string printMacroChecks() const;

  Preprocessor &preprocessor;
  SourceManager &sources;
  const std::vector<Include> &includes;
  Edits &edits;
  llvm::DenseSet<const FileEntry *> copied;
};

} // namespace

/// Those with regions, and all that lead to them: a header left on the disk
/// would bring in the unedited text.
void HostSourcePrinter::findHeadersToCopy() {
  std::vector<FileID> pending;
  llvm::append_range(pending, llvm::make_first_range(edits.files()));
  while (!pending.empty()) {
    const FileEntry *file = sources.getFileEntryForID(pending.back());
    pending.pop_back();
    if (!copied.insert(file).second)
      continue;
    for (const Include &include : includes) {
      if (include.file != file || include.directive.isInvalid())
        continue;
      if (sources.getFileEntryForID(includerOf(include)))
        pending.push_back(includerOf(include));
      else
        reportError(preprocessor.getDiagnostics(),
                    edits.files().begin()->second,
                    "a region cannot come from a header given with -include",
                    "include '" + include.file.getName() + "' in the source");
    }
  }
}

std::string HostSourcePrinter::lineDirective(SourceLocation location) const {
  PresumedLoc place = sources.getPresumedLoc(location);
  return llvm::formatv("#line {0} {1}\n", place.getLine(),
                       stringLiteral(place.getFilename()));
}

void HostSourcePrinter::nameByFullPath(const Include &include) {
  SmallString<128> path = include.file.getName();
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path);
  // A header's name has no escapes, but it has a choice of delimiters.
  bool hasQuote = path.str().contains('"');
  if (path.find_first_of(hasQuote ? ">\n\r" : "\n\r") != StringRef::npos)
    return reportError(preprocessor.getDiagnostics(), include.name.getBegin(),
                       "the path of this header cannot be written in an "
                       "#include",
                       "move it to a folder with a plainer name");
  edits.replace(include.name,
                (hasQuote ? "<" + path + ">" : "\"" + path + "\"").str());
}

/// In a copy the pragma would apply to the host source, which draws a warning.
static std::string withoutPragmaOnce(const std::string &text) {
  static const llvm::Regex pragma("^[ \t]*#[ \t]*pragma[ \t]+once",
                                  llvm::Regex::Newline);
  return pragma.sub("", text);
}

std::string HostSourcePrinter::printFile(FileID file) {
  for (const Include &include : includes) {
    if (includerOf(include) != file)
      continue;
    if (include.directive.isInvalid() || !copied.contains(include.file)) {
      if (include.isOwn)
        nameByFullPath(include);
    } else if (include.entered.isInvalid()) {
      edits.replace(include.directive, "");
    } else {
      edits.replace(include.directive,
                    "\n" + withoutPragmaOnce(printFile(include.entered)) +
                        lineDirective(include.directive.getBegin()));
    }
  }
  return lineDirective(sources.getLocForStartOfFile(file)) +
         edits.textOf(file) + "\n\n";
}

/// So that a compile without the translation's -D flags means the same.
std::string HostSourcePrinter::printCommandLineMacros() const {
  std::map<StringRef, std::string> definitions;
  for (const auto &[flag, isUndefine] :
       preprocessor.getPreprocessorOpts().Macros) {
    auto [head, value] = StringRef(flag).split('=');
    StringRef name = head.split('(').first;
    if (isUndefine)
      definitions.erase(name);
    else if (!name.starts_with("__GCC_"))
      definitions[name] = llvm::formatv(
          "#ifndef {0}\n#define {1} {2}\n\n#endif\n", name, head,
          head == flag ? "1" : value.substr(0, value.find_first_of("\n\r")));
  }
  return llvm::join(llvm::make_second_range(definitions), "");
}

/// The spelling of a macro that is arithmetic on numbers alone.
static std::optional<std::string> numberIn(const MacroInfo &macro,
                                           const Preprocessor &preprocessor) {
  if (!macro.isObjectLike() || macro.tokens_empty())
    return std::nullopt;
  std::string text;
  for (const Token &token : macro.tokens()) {
    if (!token.isOneOf(tok::numeric_constant, tok::l_paren, tok::r_paren,
                       tok::plus, tok::minus, tok::star, tok::slash,
                       tok::lessless))
      return std::nullopt;
    if (!text.empty() && token.hasLeadingSpace())
      text += ' ';
    text += preprocessor.getSpelling(token);
  }
  return text;
}

/// The kernels hold the numbers that the user's macros had at translation, so a
/// compile that sees others would compute something else.
std::string HostSourcePrinter::printMacroChecks() const {
  llvm::DenseSet<FileID> ownFiles = {sources.getMainFileID()};
  for (const Include &include : includes)
    if (include.isOwn && include.entered.isValid() &&
        ownFiles.contains(includerOf(include)))
      ownFiles.insert(include.entered);

  std::map<StringRef, std::string> checks;
  for (const IdentifierInfo *name :
       llvm::make_first_range(preprocessor.macros())) {
    const MacroInfo *macro = preprocessor.getMacroInfo(name);
    if (!macro || !macro->isUsed())
      continue;
    SourceLocation place = macro->getDefinitionLoc();
    if (!ownFiles.contains(sources.getFileID(place)) &&
        !sources.isWrittenInCommandLineFile(place))
      continue;
    if (std::optional<std::string> number = numberIn(*macro, preprocessor))
      checks[name->getName()] =
          llvm::formatv("#ifdef {0}\n__STENCIL_SAME_MACRO({0}, \"{1}\");\n"
                        "#endif\n",
                        name->getName(), *number);
  }
  if (checks.empty())
    return "";
  return "__STENCIL_QUIET\n" + llvm::join(llvm::make_second_range(checks), "") +
         "__STENCIL_LOUD\n";
}

std::string HostSourcePrinter::print() {
  findHeadersToCopy();
  std::string text = kHostSourceMark.str() + printCommandLineMacros();
  if (edits.files().empty())
    return text + printFile(sources.getMainFileID());
  return text + "#include <__stencil_launch.h>\n" + edits.prelude() +
         printFile(sources.getMainFileID()) + printMacroChecks();
}

std::string printHostSource(Preprocessor &preprocessor,
                            const std::vector<Include> &includes,
                            Edits &edits) {
  return HostSourcePrinter(preprocessor, includes, edits).print();
}

} // namespace stencil
