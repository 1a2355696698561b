#include "tools/driver/ParsedFile.h"

#include "clang/Lex/PreprocessorOptions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MD5.h"

using namespace clang;

namespace stencil {

ParsedFile::~ParsedFile() {
  if (isOpen)
    EndSourceFile();
}

std::unique_ptr<ASTConsumer> ParsedFile::CreateASTConsumer(CompilerInstance &,
                                                           StringRef) {
  recordIncludes(compiler->getPreprocessor(), includes);
  checks.emplace(compiler->getPreprocessor(), includes);
  return std::make_unique<ASTConsumer>();
}

// CompilerInstance::ExecuteAction would clear the shared sources first, and
// free the syntax tree afterwards.
bool ParsedFile::parse() {
  const FrontendInputFile &input = compiler->getFrontendOpts().Inputs.front();
  path = input.getFile();
  isOpen = compiler->createTarget() && BeginSourceFile(*compiler, input);
  if (!isOpen || errorToBool(Execute()) ||
      compiler->getDiagnostics().hasErrorOccurred())
    return false;
  mainFile = compiler->getSourceManager().getMainFileID();
  prefix = makePrefix();
  edits.emplace(compiler->getPreprocessor());
  return true;
}

std::vector<FileID> ParsedFile::ownFiles() const {
  const SourceManager &sources = compiler->getSourceManager();
  std::vector<FileID> files = {mainFile};
  for (const Include &include : includes)
    if (include.entered.isValid() &&
        !sources.isInSystemHeader(
            sources.getLocForStartOfFile(include.entered)))
      files.push_back(include.entered);
  return files;
}

/// A hash of the file. Two compiles get the same one if they read the same text
/// with the same macros.
std::string ParsedFile::makePrefix() const {
  const SourceManager &sources = compiler->getSourceManager();
  Preprocessor &preprocessor = compiler->getPreprocessor();
  llvm::MD5 hash;
  for (FileID file : ownFiles())
    hash.update(sources.getBufferData(file));
  std::set<StringRef> used;
  for (const auto &[flag, isUndefine] : compiler->getPreprocessorOpts().Macros)
    if (const MacroInfo *macro =
            preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(
                flag.substr(0, flag.find_first_of("=("))));
        macro && macro->isUsed() && !StringRef(flag).starts_with("__GCC_"))
      used.insert(flag);
  hash.update(llvm::join(used, "\n"));

  std::string name = llvm::sys::path::filename(path).str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return ("__stencil_" + name + "_" + hash.final().digest().substr(0, 12))
      .str();
}

} // namespace stencil
