#include "tools/driver/SourceSet.h"

#include "tools/driver/Output.h"

#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTReader.h"
#include "llvm/ADT/ScopeExit.h"

using namespace clang;

namespace stencil {

/// Whether the text has `name` somewhere other than in a plain call or a
/// prototype. That spares a parse of most files.
static bool mayDefine(StringRef text, StringRef name) {
  name = name.ltrim('~').take_while(
      [](char c) { return isAsciiIdentifierContinue(c) || !isASCII(c); });
  for (size_t at = text.find(name); at != StringRef::npos;
       at = text.find(name, at + 1)) {
    StringRef rest = text.substr(at + name.size());
    if ((at && isAsciiIdentifierContinue(text[at - 1])) || rest.empty() ||
        isAsciiIdentifierContinue(rest.front()))
      continue;
    rest = rest.ltrim();
    if (!rest.starts_with('(') || name == "operator")
      return true;
    int depth = 0;
    rest = rest.drop_while([&](char c) {
      depth += (c == '(') - (c == ')');
      return depth > 0;
    });
    if (!rest.substr(1).ltrim().starts_with(';'))
      return true;
  }
  return false;
}

SourceSet::SourceSet(const BuildDatabase &build,
                     IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk,
                     DiagnosticConsumer *client)
    : build(build), disk(std::move(disk)), client(client) {
  program.search = [this](StringRef name) {
    addFromBuild([&](StringRef text) { return mayDefine(text, name); });
  };
}

// The first file owns the diagnostics that the shared sources refer to.
SourceSet::~SourceSet() {
  while (!all.empty())
    all.pop_back();
}

/// The shared sources can hold only one precompiled header.
static void readHeaderAsText(CompilerInstance &compiler) {
  PreprocessorOptions &options = compiler.getPreprocessorOpts();
  std::string precompiled = std::exchange(options.ImplicitPCHInclude, "");
  if (precompiled.empty())
    return;
  std::string header = ASTReader::getOriginalSourceFile(
      precompiled, compiler.getFileManager(), compiler.getPCHContainerReader(),
      compiler.getDiagnostics());
  if (!llvm::is_contained(options.Includes, header))
    options.Includes.insert(options.Includes.begin(), header);
}

bool SourceSet::parse(const ParsePlan &plan, ParsedFile::Role role,
                      bool isNamed) {
  DependencyOutputOptions wanted =
      std::exchange(plan.invocation->getDependencyOutputOpts(), {});
  if (isNamed && !wanted.OutputFile.empty())
    dependencyFiles.try_emplace(
        wanted.OutputFile, std::make_shared<DependencyFileGenerator>(wanted));
  if (all.empty() && !plan.standIns.empty())
    disk = llvm::vfs::RedirectingFileSystem::create(
        plan.standIns, /*UseExternalNames=*/true, disk);

  auto compiler = std::make_unique<CompilerInstance>(plan.invocation);
  compiler->setVirtualFileSystem(disk);
  // Errors in a file that was only searched for definitions must not stop the
  // translation.
  compiler->createDiagnostics(!isNamed ? new DiagnosticConsumer
                              : client
                                  ? new ForwardingDiagnosticConsumer(*client)
                                  : nullptr);
  for (const auto &[name, generator] : dependencyFiles)
    compiler->addDependencyCollector(generator);
  if (all.empty()) {
    compiler->createFileManager();
    compiler->createSourceManager();
  } else {
    CompilerInstance &first = *all.front()->compiler;
    compiler->setFileManager(first.getFileManagerPtr());
    compiler->setSourceManager(first.getSourceManagerPtr());
    compiler->getDiagnostics().setSourceManager(&first.getSourceManager());
    readHeaderAsText(*compiler);
  }

  SourceManager &sources = compiler->getSourceManager();
  llvm::scope_exit restore(
      [&, main = sources.getMainFileID()] { sources.setMainFileID(main); });
  ParsedFile &file = *all.emplace_back(
      std::make_unique<ParsedFile>(std::move(compiler), role, isNamed));
  bool isParsed = file.parse();
  if (llvm::sys::fs::UniqueID id; !llvm::sys::fs::getUniqueID(file.path, id))
    tried.insert(id);
  if (!isParsed)
    return false;
  parsed.push_back(&file);
  program.add({&file.ast(), file.path, role != ParsedFile::Role::ReadOnly,
               file.prefix});
  return true;
}

bool SourceSet::add(const ParsePlan &plan, ParsedFile::Role role) {
  return parse(plan, role, /*isNamed=*/true);
}

void SourceSet::addFromBuild(llvm::function_ref<bool(StringRef)> isWanted,
                             bool onlyEdited) {
  for (const std::string &path : build.files()) {
    llvm::sys::fs::UniqueID id;
    if (llvm::sys::fs::getUniqueID(path, id) || tried.contains(id))
      continue;
    auto text = llvm::MemoryBuffer::getFile(path);
    if (!text || (*text)->getBuffer().starts_with(kHostSourceMark.rtrim()) ||
        !isWanted((*text)->getBuffer()))
      continue;
    // Only compiles under the plugin can count on each other's edits.
    bool isEdited = client && build.usesPlugin(path);
    if (onlyEdited && !isEdited)
      continue;
    tried.insert(id);
    if (auto command = llvm::expectedToOptional(build.commandFor(path)))
      if (std::optional<ParsePlan> plan = planParse(*command, /*isQuiet=*/true))
        parse(*plan,
              isEdited ? ParsedFile::Role::Elsewhere
                       : ParsedFile::Role::ReadOnly,
              /*isNamed=*/false);
  }
}

ParsedFile &SourceSet::fileOf(const ASTContext &ast) const {
  return **llvm::find_if(
      parsed, [&](const ParsedFile *file) { return &file->ast() == &ast; });
}

bool SourceSet::hasErrors() const {
  return llvm::any_of(all, [](const std::unique_ptr<ParsedFile> &file) {
    return file->isNamed && file->compiler->getDiagnostics().hasErrorOccurred();
  });
}

void SourceSet::printCounts() const {
  for (const std::unique_ptr<ParsedFile> &file : all)
    if (file->isNamed)
      file->compiler->printDiagnosticStats();
}

} // namespace stencil
