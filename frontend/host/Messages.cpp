#include "frontend/host/Messages.h"

#include "clang/AST/ASTContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

std::optional<MessageCall> describeMessage(const FunctionDecl *callee) {
  using Call = MessageCall;
  const Call::Buffer sent{0, 1, 2, false}, received{0, 1, 2, true},
      part{0, 2, 3, false}, total{1, 2, 3, true};
  return llvm::StringSwitch<std::optional<Call>>(callee->getName().substr(4))
      .Cases({"Send", "Ssend", "Bsend", "Rsend"}, Call{{sent}})
      .Cases({"Isend", "Issend", "Ibsend", "Irsend"}, Call{{sent}, 6})
      .Cases({"Recv", "Sendrecv_replace", "Bcast"}, Call{{received}})
      .Case("Irecv", Call{{received}, 6})
      .Case("Sendrecv", Call{{sent, {5, 6, 7, true}}})
      .Cases({"Reduce", "Allreduce", "Scan", "Exscan"}, Call{{part, total}})
      .Case("Iallreduce", Call{{part, total}, 6})
      .Case("Ibarrier", Call{{}, 1})
      .Case("Gather", Call{{sent, {3, 4, 5, true, 7}}})
      .Case("Allgather", Call{{sent, {3, 4, 5, true, 6}}})
      .Case("Scatter", Call{{{0, 1, 2, false, 7}, {3, 4, 5, true}}})
      .Case("Alltoall", Call{{{0, 1, 2, false, 6}, {3, 4, 5, true, 6}}})
      .Cases({"Wait", "Test"}, Call{.completes = 0})
      .Cases(
          {"Waitall", "Waitany", "Waitsome", "Testall", "Testany", "Testsome"},
          Call{.completes = 1, .requests = 0})
      .Default(std::nullopt);
}

bool isUntraceable(const FunctionDecl *callee) {
  StringRef name = callee->getName().substr(4);
  bool takesRequest =
      llvm::any_of(callee->parameters(), [](const ParmVarDecl *parameter) {
        return StringRef(parameter->getType().getAsString())
            .contains("MPI_Request");
      });
  return !describeMessage(callee) &&
         (takesRequest || name.starts_with("Win_") || name.ends_with("_begin"));
}

std::string redirectionOf(const FunctionDecl *callee) {
  return formatv("#define {0} __stencil_{0}\n", callee->getName());
}

/// Finds the bytes of a datatype by unpacking ones into zeros, which serves for
/// every way of building one. MPI keeps the answer for as long as the type.
constexpr llvm::StringLiteral kHelpers = R"(#ifndef __STENCIL_MPI_HELPERS
#define __STENCIL_MPI_HELPERS
static int __stencil_mpi_forget(MPI_Datatype __type, int __key, void *__layout,
                                void *__unused) {
  (void)__type, (void)__key, (void)__unused;
  __stencil_free_layout(__layout);
  return MPI_SUCCESS;
}
__attribute__((__unused__)) static void *
__stencil_mpi_buffer(const void *__address, long long __count,
                     MPI_Datatype __type, int __how) {
  static int __key = MPI_KEYVAL_INVALID;
  MPI_Aint __lower, __extent, __first, __span;
  int __size, __found = 0, __position = 0;
  void *__layout = 0;
  if (__address == MPI_IN_PLACE || __count <= 0 || __type == MPI_DATATYPE_NULL)
    return (void *)__address;
  PMPI_Type_get_extent(__type, &__lower, &__extent);
  PMPI_Type_get_true_extent(__type, &__first, &__span);
  PMPI_Type_size(__type, &__size);
  if (__size != __span) {
    if (__key == MPI_KEYVAL_INVALID)
      PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, __stencil_mpi_forget,
                              &__key, 0);
    PMPI_Type_get_attr(__type, __key, &__layout, &__found);
    if (!__found) {
      char *__mask = (char *)__builtin_calloc(__span + __size, 1);
      __builtin_memset(__mask + __span, 1, __size);
      PMPI_Unpack(__mask + __span, __size, &__position, __mask - __first, 1,
                  __type, MPI_COMM_SELF);
      __layout = __stencil_make_layout(__mask, __span);
      __builtin_free(__mask);
      PMPI_Type_set_attr(__type, __key, __layout);
    }
  }
  return (char *)__stencil_message((const char *)__address + __first, __span,
                                   __layout, __count, __extent, __how) -
         __first;
}
__attribute__((__unused__)) static int __stencil_mpi_ranks(MPI_Comm __group) {
  int __ranks = 0;
  PMPI_Comm_size(__group, &__ranks);
  return __ranks;
}
#endif
)";

std::string wrapperOf(const FunctionDecl *callee) {
  MessageCall call = *describeMessage(callee);
  SmallVector<std::string> parameters, names;
  for (auto [position, parameter] : llvm::enumerate(callee->parameters())) {
    names.push_back(formatv("__stencil_{0}", position));
    parameters.push_back(
        formatv("__typeof__({0}) {1}",
                parameter->getType().getAsString(
                    callee->getASTContext().getPrintingPolicy()),
                names.back()));
  }
  std::string real = formatv("__stencil_real_{0}({1})", callee->getName(),
                             llvm::join(names, ", "));

  std::string before, after;
  for (const MessageCall::Buffer &buffer : call.buffers) {
    std::string count = names[buffer.count];
    if (buffer.ranks)
      count = formatv("(long long){0} * __stencil_mpi_ranks({1})", count,
                      names[*buffer.ranks]);
    // Nothing will arrive at a wall, so the program may fill it meanwhile.
    if (callee->getName() == "MPI_Irecv")
      count = formatv("{0} == MPI_PROC_NULL ? 0 : {1}", names[3], count);
    before += formatv("  {0} = __stencil_mpi_buffer({0}, {1}, {2}, {3});\n",
                      names[buffer.address], count, names[buffer.datatype],
                      !buffer.isReceived ? "__stencil_sends"
                      : call.starts      ? "__stencil_receives_later"
                                         : "__stencil_receives");
  }
  if (call.starts)
    after = formatv("  __stencil_start_request((long long)*{0});\n",
                    names[*call.starts]);
  if (call.completes) {
    std::string each = formatv("  __STENCIL_REPEAT(__stencil_n, {0})\n",
                               call.requests ? names[*call.requests] : "1");
    before =
        formatv("{0}    __stencil_await_request((long long){1}[__stencil_n],"
                " {1}[__stencil_n] == MPI_REQUEST_NULL);\n",
                each, names[*call.completes]);
    after = formatv("{0}    __stencil_end_request({1}[__stencil_n] == "
                    "MPI_REQUEST_NULL);\n",
                    each, names[*call.completes]);
  }
  return formatv(
      "{5}extern __typeof__(__stencil_{0}) __stencil_real_{0} "
      "__asm__(\"{0}\");\n"
      "__attribute__((__weak__)) int __stencil_{0}({1}) {{\n"
      "  int __stencil_status;\n"
      "  if (!__stencil_is_at_statement())\n    return {2};\n"
      "{3}  __stencil_status = {2};\n{4}  return __stencil_status;\n}\n",
      callee->getName(), llvm::join(parameters, ", "), real, before, after,
      kHelpers);
}

} // namespace stencil::frontend
