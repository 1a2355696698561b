// Moves a launch's data to the device and back, and keeps track of which kernel
// is loaded.
#ifndef STENCIL_RUNTIME_HOSTLINK_H
#define STENCIL_RUNTIME_HOSTLINK_H

#include "runtime/Parcels.h"

#include <deque>
#include <set>
#include <sys/types.h>

namespace stencil::runtime {

/// What crosses to the device or back, one value to a 32-bit word.
struct LaunchData {
  /// By symbol, the blocks that `WholeSymbol` describes. Only those that hold a
  /// written array come back.
  std::map<std::string, std::vector<uint32_t>> symbols;
  /// For a symbol that only a few PEs use, those PEs. `symbols` leaves out the
  /// rest, which get zeros.
  std::map<std::string, Holders> holders;
  /// Which words the kernel stored to, for the symbols where that is known.
  std::map<std::string, std::vector<bool>> stored;
  /// The NaNs in levels of histories that are sent later. The mark must differ
  /// from them.
  std::set<uint32_t> laterNans;
  std::vector<uint32_t> inputs;
  /// The fault word, then the outputs.
  std::vector<uint32_t> outputs;
};

struct LaunchCosts : Statistics {
  uint64_t copiedBytes = 0, loads = 0, stops = 0;
  /// Those of `copiedBytes` that are of arrays, at stops.
  uint64_t stopBytes = 0;
};

class HostLink {
public:
  /// Makes `kernel` the loaded one. It comes first, so that a kernel that
  /// cannot run is refused before its data is laid out. `location` is its
  /// region's.
  llvm::Error load(const Kernel &kernel, const DeviceSettings &wanted,
                   llvm::StringRef location, LaunchCosts &costs);

  /// Queues a launch of the loaded kernel. `sent` must last until something is
  /// read. A `cycleLimit` of 0 is none.
  void start(const LaunchData &sent, LaunchCosts &costs, uint64_t cycleLimit);
  /// Copies back the outputs and the written symbols.
  llvm::Expected<LaunchData> finish(const LaunchData &sent, LaunchCosts &costs);

  /// The symbol `log` of at least the first `pes` PEs, once the kernel rests.
  llvm::Expected<std::vector<uint32_t>> readLog(int64_t pes,
                                                LaunchCosts &costs);
  /// Queues the rest of the kernel. `replies` may be empty if none is new.
  void resume(llvm::ArrayRef<uint32_t> replies, LaunchCosts &costs);

  WordSet noWordsOf(llvm::StringRef symbol) const;
  /// At a stop, copies at least the `wanted` words of each symbol. `known` has
  /// the words that marks stand for.
  llvm::Error fetch(const std::map<std::string, WordSet> &wanted,
                    const LaunchData &known, LaunchData &into,
                    LaunchCosts &costs);
  /// At a stop, queues a copy of just those of a symbol's `words`.
  llvm::Error send(llvm::StringRef symbol, const WordSet &places,
                   llvm::ArrayRef<uint32_t> words, LaunchCosts &costs);
  /// The same for all the elements of an array, so that other words may go too
  /// if it has the symbol to itself.
  llvm::Error replace(llvm::StringRef symbol, const WordSet &places,
                      llvm::ArrayRef<uint32_t> words, LaunchCosts &costs);

  void close();

private:
  /// A parcel on its way to the host.
  struct Arrival {
    WholeSymbol whole;
    Parcel parcel;
    std::vector<uint32_t> words;
  };

  void warnIfAlternating(const Kernel &kernel, llvm::StringRef location);
  WholeSymbol wholeOf(llvm::StringRef symbol) const;
  void write(const SymbolWindow &window, llvm::ArrayRef<uint32_t> words,
             LaunchCosts &costs);
  void read(const SymbolWindow &window, std::vector<uint32_t> &words,
            LaunchCosts &costs);
  void writeToAll(llvm::StringRef symbol, llvm::ArrayRef<uint32_t> words,
                  LaunchCosts &costs);
  llvm::Error wait(LaunchCosts &costs, bool isLast);
  void fill(llvm::StringRef symbol, uint32_t word, LaunchCosts &costs);
  void sendSymbol(llvm::StringRef symbol, llvm::ArrayRef<uint32_t> words,
                  LaunchCosts &costs);
  std::vector<Parcel> parcelsAround(const WordSet &wanted,
                                    const WholeSymbol &whole) const;
  void request(const WholeSymbol &whole, llvm::ArrayRef<Parcel> parcels,
               std::deque<Arrival> &arrivals, LaunchCosts &costs);
  void sendParcel(const WholeSymbol &whole, Parcel parcel,
                  llvm::ArrayRef<uint32_t> words, LaunchCosts &costs);
  void move(const SymbolWindow &whole, const Parcel &parcel, bool outwards);

  std::unique_ptr<Device> device;
  /// The settings and the process that `device` was made for.
  DeviceSettings settings;
  pid_t owner = 0;
  const Kernel *loaded = nullptr;
  /// How often each kernel has taken another's place.
  std::map<const Kernel *, int> turns;
  bool hasWarned = false;
  /// Keeps the words of queued copies alive until the device has taken them.
  std::deque<std::vector<uint32_t>> outgoing;
  /// The symbols that were filled with `mark`, and not with their data.
  std::vector<std::string> marked;
  uint32_t mark = 0;
  /// Those of the present launch.
  std::map<std::string, Holders> holders;
};

} // namespace stencil::runtime

#endif // STENCIL_RUNTIME_HOSTLINK_H
