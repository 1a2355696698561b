// An array in the user's memory, and how it is copied to and from the PEs.
#ifndef STENCIL_RUNTIME_HOSTARRAY_H
#define STENCIL_RUNTIME_HOSTARRAY_H

#include "runtime/HostLink.h"
#include "runtime/Tables.h"

namespace stencil::runtime {

/// What `stencil_pass_array` says about an argument.
struct Buffer {
  std::string name;
  char *address = nullptr;
  int64_t count = -1, tableLevels = 0, recordBytes = 0, run = 1;
};

/// Where a PE keeps a point of a list. PEs are numbered row by row.
struct Slot {
  int64_t pe, number;
};

/// The slots of each point of a list, from the point `first` on.
struct Owners {
  int64_t first = 0;
  std::vector<llvm::SmallVector<Slot, 1>> slots;
};

/// The PE that holds a coordinate: along its row or column of `pes`, or among
/// all PEs, row by row, if the line is folded.
int64_t peOf(const GridAxis &grid, int64_t coordinate, int64_t pes,
             const Manifest &manifest);

class HostArray {
public:
  /// Refuses a buffer that is null or too short, or has such a row.
  static llvm::Expected<HostArray> bind(const Manifest &manifest,
                                        const Array &array, Buffer buffer,
                                        const Tables &tables = {});

  struct Element {
    llvm::ArrayRef<int64_t> index;
    char *address;
    /// Where its first copy lies in the words of its symbol.
    int64_t word;
  };
  /// Visits, in order, the elements that the kernel may touch.
  void forEachElement(llvm::function_ref<void(const Element &)> visit) const;
  /// The same, for those that overlap `bytes` from `address` on.
  void forEachElementIn(const char *address, int64_t bytes,
                        llvm::function_ref<void(const Element &)> visit) const;
  /// Whether `address` is the argument's, or lies among its elements.
  bool isAt(const char *address) const;
  /// By the program's index in each table; null if the kernel has no such row.
  const char *rowAt(llvm::ArrayRef<int64_t> index) const;

  /// Visits the places of the words that give an element's value.
  void forEachWord(const Element &element,
                   llvm::function_ref<void(int64_t)> visit) const;
  /// Gives each word of each copy of an element, with its place. False if it is
  /// a number that does not fit the device.
  bool load(const Element &element,
            llvm::function_ref<void(int64_t, uint32_t)> take) const;
  /// Whether the user's memory holds what `words` do.
  bool isAsIn(const Element &element, llvm::ArrayRef<uint32_t> words) const;
  void storeIfChanged(const Element &element, llvm::ArrayRef<uint32_t> before,
                      llvm::ArrayRef<uint32_t> after) const;

  /// The bytes of the value that `element` has in the words of its symbol.
  uint64_t valueIn(llvm::ArrayRef<uint32_t> words,
                   const Element &element) const;
  /// Visits the elements that the kernel has stored to.
  void forEachChanged(const LaunchData &sent, const LaunchData &received,
                      llvm::function_ref<void(const Element &)> visit) const;

  /// Refuses an integer that does not fit the device.
  llvm::Error scatter(LaunchData &transfer) const;
  /// Stores only what the kernel changed. Other threads may be using the rest,
  /// and an untouched double keeps its precision.
  void gather(const LaunchData &sent, const LaunchData &received) const;

  /// The bytes of the element at `index`; 0 if there is none.
  uint64_t valueAt(llvm::ArrayRef<int64_t> index) const;
  /// Tells an array of a list of points which slots each point has. From then
  /// on, only the elements of those points are visited.
  void dealTo(const Owners &owners, const WholeSymbol &symbol);

  /// If the array started at the address `from`, it now starts at `to`.
  void follow(intptr_t from, intptr_t to);

  /// Whether the PEs hold only a window of its levels. Its elements are then
  /// those in the window.
  bool isHistory() const { return array.host.levels != 0; }
  void moveWindow(int64_t first) { level = first; }
  /// The array with all of its levels. Those of a history lie in order in a
  /// symbol that no PE has.
  HostArray whole() const;

  const Array &layout() const { return array; }
  const std::string &name() const { return buffer.name; }
  const char *start() const { return buffer.address; }
  /// Such as `u[3][4]`.
  std::string nameOf(const Element &element) const;
  /// Such as `u[3][4] is 2.5`.
  std::string describe(const Element &element) const;

private:
  /// Of elements in a row, from the first up to but excluding the second.
  using Positions = std::pair<int64_t, int64_t>;

  HostArray(const Manifest &manifest, const Array &array, Buffer buffer);
  llvm::Error collectRows(char *start, int64_t level, const std::string &name,
                          const Tables &tables);
  int64_t firstPosition() const;
  char *addressOf(char *row, int64_t position) const;
  void walk(std::vector<int64_t> &index, int64_t axis, int64_t row,
            int64_t position, int64_t word, Positions wanted,
            llvm::function_ref<void(const Element &)> visit) const;
  llvm::ArrayRef<int64_t> copiesOf(const Element &element) const;
  llvm::ArrayRef<int64_t> partsOf(const Element &element) const;
  bool differ(uint32_t word, uint32_t other) const;
  bool differ(const Element &element, llvm::ArrayRef<uint32_t> words,
              llvm::ArrayRef<uint32_t> others) const;
  void store(const Element &element, llvm::ArrayRef<uint32_t> words) const;

  /// For the whole of a history, whose layout is in no kernel's manifest.
  std::shared_ptr<const Manifest> ownManifest;
  const Array &array;
  Buffer buffer;
  /// An array with no table has one row.
  std::vector<char *> rows;
  /// Their numbers, in the order of their addresses.
  std::vector<int64_t> rowsByAddress;
  /// For each axis, what each index adds to an element's word.
  std::vector<std::vector<int64_t>> wordSteps;
  /// For each axis, the least and the greatest offset that the later axes can
  /// add to a position.
  std::vector<std::pair<int64_t, int64_t>> reaches;
  /// How far each copy of an element is from the first.
  std::vector<int64_t> copies = {0};
  /// Replaces `copies` if a list of points indexes the array: for each point,
  /// how many words each of its slots lies from its first slot.
  std::vector<llvm::SmallVector<int64_t, 1>> listCopies;
  int64_t symbolWords = 0, level = 0;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_HOSTARRAY_H
