#include "tools/driver/Includes.h"

using namespace clang;

namespace stencil {
namespace {

class IncludeRecorder : public PPCallbacks {
public:
  IncludeRecorder(Preprocessor &preprocessor, std::vector<Include> &includes)
      : preprocessor(preprocessor), includes(includes) {}

  void InclusionDirective(SourceLocation hash, const Token &, StringRef,
                          bool isAngled, CharSourceRange name,
                          OptionalFileEntryRef file, StringRef, StringRef,
                          const Module *, bool,
                          SrcMgr::CharacteristicKind kind) override {
    if (!file)
      return;
    const SourceManager &sources = preprocessor.getSourceManager();
    if (name.getBegin().isMacroID())
      name = Lexer::getAsCharRange(sources.getExpansionRange(name.getBegin()),
                                   sources, preprocessor.getLangOpts());
    includes.push_back({CharSourceRange::getCharRange(hash, name.getEnd()),
                        name, *file, !isAngled && kind == SrcMgr::C_User});
  }

  void HasInclude(SourceLocation start, StringRef name, bool isAngled,
                  OptionalFileEntryRef file,
                  SrcMgr::CharacteristicKind kind) override {
    const SourceManager &sources = preprocessor.getSourceManager();
    // The name may be an argument of a macro that makes the test.
    start = sources.getTopMacroCallerLoc(start);
    if (!file || isAngled || !start.isFileID() ||
        *sources.getCharacterData(start) != '"')
      return;
    SourceLocation end = start.getLocWithOffset(name.size() + 2);
    includes.push_back({CharSourceRange(),
                        CharSourceRange::getCharRange(start, end), *file,
                        kind == SrcMgr::C_User});
  }

  void LexedFileChanged(FileID entered, LexedFileChangeReason reason,
                        SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    if (reason == LexedFileChangeReason::EnterFile && !includes.empty() &&
        preprocessor.getSourceManager().getFileEntryRefForID(entered) ==
            includes.back().file)
      includes.back().entered = entered;
  }

private:
  Preprocessor &preprocessor;
  std::vector<Include> &includes;
};

} // namespace

void recordIncludes(Preprocessor &preprocessor,
                    std::vector<Include> &includes) {
  preprocessor.addPPCallbacks(
      std::make_unique<IncludeRecorder>(preprocessor, includes));
}

} // namespace stencil
