// What shapes a kernel, and is known only when it is launched: which function a
// pointer holds, whether one is null, and how long a list of objects is. The
// import takes in every case, under tests of the kernel's arguments. Binding
// those leaves one.
#ifndef STENCIL_FRONTEND_HOST_LAUNCHCHOICES_H
#define STENCIL_FRONTEND_HOST_LAUNCHCHOICES_H

#include "frontend/host/ListEntries.h"

namespace stencil::frontend {

class LaunchChoices {
public:
  explicit LaunchChoices(const ImportParts &parts)
      : entries(parts), ast(parts.ast), facts(parts.facts),
        context(parts.context), ir(parts.ir), tree(parts.tree),
        pointers(parts.pointers), host(parts.host), files(parts.files) {}

  /// Whether this is what one of the host's function pointers leads to.
  static bool isHostsFunction(const Address &target);
  /// Imports `callOne` for each function that such a target may be.
  Operand call(const Address &target, QualType result,
               function_ref<Operand(const clang::FunctionDecl *)> callOne);
  Value isNonNull(const Address &target);
  /// Whether the host's pointer to `array` is not null. Null if the kernel is
  /// to assume so.
  Value isSet(const Object &array);
  /// Whether two of the host's arrays are one. Null unless the launch can tell.
  Value areOneArray(const Address &left, const Address &right);

  /// For an `array` of objects, indexed by the counter of `loop`. Retries with
  /// the loop unrolled, or refuses, if the loop's end is one of the host's
  /// integers.
  void needList(const Stmt *loop, Value end, const Object &array);
  /// Imports `body` for each position from `first` that may lie below `end`,
  /// if `needList` has asked for that.
  bool unrollList(const Stmt *loop, Value first, Value end,
                  function_ref<void(Value)> body);
  /// Whether a loop up to `end` may take just the numbers of this list.
  bool mayTakeEntries(const Stmt *loop, Value end, const Object &first) const;
  /// Imports the body of a counted loop, for the counter's value `position`.
  void importListLoop(const Stmt *loop, const Object *counter, Value position,
                      Value first, Value end, function_ref<void()> body);
  /// The element at `position` past `first`, if that is one of the host's
  /// integers. The launch then finds it, as if a reference to it had been taken
  /// before the region. Or the one that an entry of a list chooses.
  std::optional<Address> elementAt(const Object &first, Value position);
  /// Keeps the launch from reading an element that may lie past a list's end.
  void noteElement(Object &element, bool isNew) const;

  ListEntries entries;

private:
  struct Candidates {
    SmallVector<const clang::FunctionDecl *> functions;
    /// Of the one that the pointer holds, from 1. It is 0 for null, and -1 for
    /// any other function.
    Value number;
  };
  Candidates candidatesFor(const Object &pointer);
  /// An argument of the kernel, for which the launch evaluates `expression`.
  Value ask(QualType type, const std::string &key, const std::string &name,
            const std::string &expression);
  Address chooseElement(const Object &first, Value position);
  Value numberOf(const Address &target);
  /// The host's integer that `end` is, and the constant that is added to it.
  std::pair<const Object *, int64_t> lengthIn(Value end) const;

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Pointers &pointers;
  HostView &host;
  OtherFiles &files;

  llvm::DenseMap<const Object *, Candidates> candidates;
  llvm::DenseMap<const Object *, Value> nullTests;
  /// The pointers that `elementAt` has made up, by their keys.
  llvm::StringMap<Object *> chosenElements;
  /// The elements that a variable has chosen: the first, the variable, and what
  /// is added to it.
  llvm::DenseSet<std::tuple<const Object *, Value, int64_t>> followed;
  /// The host's tests that the enclosing lists reach this far.
  SmallVector<std::string> guards;
};

} // namespace stencil::frontend

#endif // STENCIL_FRONTEND_HOST_LAUNCHCHOICES_H
