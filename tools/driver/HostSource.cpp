#include "tools/driver/HostSource.h"

#include "tools/driver/DiagnosticBridge.h"
#include "tools/driver/Directives.h"
#include "tools/driver/Output.h"

#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace stencil {
namespace {

class HostSourcePrinter {
public:
  HostSourcePrinter(Preprocessor &preprocessor,
                    const std::vector<Include> &includes, Edits &edits)
      : preprocessor(preprocessor), sources(preprocessor.getSourceManager()),
        includes(includes), edits(edits) {}

  std::string print(const BuildChecks &checks);

private:
  FileID includerOf(const Include &include) const {
    return sources.getFileID(include.name.getBegin());
  }
  void findHeadersToCopy();
  std::string printFile(FileID file);
  std::string lineDirective(SourceLocation location) const;
  void nameByFullPath(CharSourceRange name, FileEntryRef file);
  void nameNeighbours(const Directive &directive, FileID file);
  std::string printCommandLineMacros() const;

  Preprocessor &preprocessor;
  SourceManager &sources;
  const std::vector<Include> &includes;
  Edits &edits;
  llvm::DenseSet<const FileEntry *> copied;
  /// The names of files that have been replaced.
  llvm::DenseSet<SourceLocation> edited;
};

} // namespace

/// Copies the headers that hold regions, and all those that include them. A
/// header left on the disk would include the unedited text.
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

void HostSourcePrinter::nameByFullPath(CharSourceRange name,
                                       FileEntryRef file) {
  if (!edited.insert(name.getBegin()).second)
    return;
  SmallString<128> path = file.getName();
  sources.getFileManager().makeAbsolutePath(path);
  llvm::sys::path::remove_dots(path);
  // A header's name has no escapes, but it has a choice of delimiters.
  bool hasQuote = path.str().contains('"');
  if (path.find_first_of(hasQuote ? ">\n\r" : "\n\r") != StringRef::npos)
    return reportError(preprocessor.getDiagnostics(), name.getBegin(),
                       "the path of this header cannot be written in an "
                       "#include",
                       "move it to a folder with a plainer name");
  edits.replace(name, (hasQuote ? "<" + path + ">" : "\"" + path + "\"").str());
}

/// The host source lies in another folder than `file`. This serves `#embed`,
/// and the branches that only another compile takes.
void HostSourcePrinter::nameNeighbours(const Directive &directive,
                                       FileID file) {
  bool isName = directive.is("include") || directive.is("embed") ||
                directive.is("import");
  for (const Directive::Word &word : directive.operands) {
    // The name may be given by a macro.
    std::string spelling = word.spelling;
    if (const MacroInfo *macro =
            isName && word.kind == tok::raw_identifier
                ? preprocessor
                      .getMacroDefinitionAtLoc(
                          preprocessor.getIdentifierInfo(spelling),
                          word.range.getBegin())
                      .getMacroInfo()
                : nullptr;
        macro && macro->isObjectLike() && macro->getNumTokens() == 1)
      spelling = preprocessor.getSpelling(macro->tokens().front());
    if (isName && spelling.starts_with('"')) {
      SmallString<128> path =
          sources.getFileEntryRefForID(file)->getDir().getName();
      llvm::sys::path::append(path,
                              StringRef(spelling).drop_front().drop_back());
      if (OptionalFileEntryRef neighbour =
              sources.getFileManager().getOptionalFileRef(path))
        nameByFullPath(word.range, *neighbour);
    }
    isName = word.spelling == "__has_include" ||
             word.spelling == "__has_embed" ||
             (isName && word.kind == tok::l_paren);
  }
}

std::string HostSourcePrinter::printFile(FileID file) {
  for (const Include &include : includes) {
    if (includerOf(include) != file)
      continue;
    if (include.directive.isInvalid() || !copied.contains(include.file)) {
      if (include.isOwn)
        nameByFullPath(include.name, include.file);
      continue;
    }
    edited.insert(include.name.getBegin());
    edits.replace(include.directive,
                  include.entered.isInvalid()
                      ? ""
                      : " \n" + printFile(include.entered) +
                            lineDirective(include.directive.getBegin()));
  }
  for (const Directive &directive : scanDirectives(file, preprocessor)) {
    // In a copy this would apply to the host source, which draws a warning.
    if (directive.is("pragma") && directive.text == "once")
      edits.replace(directive.range, "");
    nameNeighbours(directive, file);
  }
  return lineDirective(sources.getLocForStartOfFile(file)) +
         edits.textOf(file) + "\n\n";
}

/// Defines the translation's -D macros, so that a compile without those flags
/// sees the same program.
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

std::string HostSourcePrinter::print(const BuildChecks &checks) {
  findHeadersToCopy();
  std::string text = kHostSourceMark.str() + printCommandLineMacros();
  if (edits.isEmpty())
    return text + printFile(sources.getMainFileID());
  return text + "#include <__stencil_launch.h>\n" + edits.prelude() +
         printFile(sources.getMainFileID()) + checks.print() + edits.ending();
}

std::string printHostSource(Preprocessor &preprocessor,
                            const std::vector<Include> &includes, Edits &edits,
                            const BuildChecks &checks) {
  return HostSourcePrinter(preprocessor, includes, edits).print(checks);
}

} // namespace stencil
