// MPI's calls. A datatype is known only when the program runs, so the import
// says only which arrays a call may touch. The call itself goes through a
// wrapper in the host source, which names the elements to the runtime.
#ifndef STENCIL_FRONTEND_HOST_MESSAGES_H
#define STENCIL_FRONTEND_HOST_MESSAGES_H

#include "clang/AST/Decl.h"

namespace stencil::frontend {

/// The positions of a call's arguments.
struct MessageCall {
  struct Buffer {
    unsigned address, count, datatype;
    bool isReceived;
    /// The communicator, if the count is for each of its ranks.
    std::optional<unsigned> ranks{};
  };

  llvm::SmallVector<Buffer, 2> buffers{};
  /// The request that it starts.
  std::optional<unsigned> starts{};
  /// The requests that it may complete, and their number if that is not 1.
  std::optional<unsigned> completes{}, requests{};
};

/// Nothing for a call that needs no wrapper.
std::optional<MessageCall> describeMessage(const clang::FunctionDecl *callee);
/// Whether it leaves MPI with a buffer, in a way that cannot be followed.
bool isUntraceable(const clang::FunctionDecl *callee);

/// For the top of the file that makes the call.
std::string redirectionOf(const clang::FunctionDecl *callee);
/// For its end. The helpers come first, once.
std::string wrapperOf(const clang::FunctionDecl *callee);

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_MESSAGES_H
