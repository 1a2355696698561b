// The Clang action that the tool and the plugin share.
#ifndef STENCIL_TOOLS_DRIVER_TRANSLATEACTION_H
#define STENCIL_TOOLS_DRIVER_TRANSLATEACTION_H

#include "tools/driver/Edits.h"
#include "tools/driver/Includes.h"
#include "tools/driver/Output.h"
#include "tools/driver/Settings.h"
#include "tools/driver/checks/BuildChecks.h"

#include "clang/Frontend/FrontendAction.h"

namespace stencil {

/// Parses a source file, and adds a kernel to `output` for each region.
class TranslateAction : public clang::ASTFrontendAction {
public:
  TranslateAction(const Settings &settings, Output &output)
      : settings(settings), output(output) {}

protected:
  /// Receives the edits that launch the kernels, if there was no error.
  virtual void useEdits(Edits &edits) = 0;

  const Settings &settings;
  Output &output;
  std::vector<Include> includes;
  std::optional<BuildChecks> checks;

private:
  std::unique_ptr<clang::ASTConsumer>
  CreateASTConsumer(clang::CompilerInstance &compiler,
                    llvm::StringRef file) override;
  void ExecuteAction() override;
};

} // namespace stencil

#endif // STENCIL_TOOLS_DRIVER_TRANSLATEACTION_H
