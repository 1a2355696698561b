// The public interface of the CSL simulator: compile a layout, then copy data
// and launch functions as a host program would.
#ifndef STENCIL_SIMULATOR_SIMULATOR_H
#define STENCIL_SIMULATOR_SIMULATOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cslsim {

enum class Arch { Wse2, Wse3 };
enum class SdkRelease { V1_4, V2_10 };

struct Size {
  int64_t width = 0, height = 0;
};

/// A block of PEs, in the coordinates of `@set_rectangle`.
struct Rectangle {
  int64_t x = 0, y = 0, width = 1, height = 1;
};

/// What `cslc` takes from its command line.
struct CompileOptions {
  Arch chip = Arch::Wse3;
  SdkRelease sdk = SdkRelease::V2_10;
  /// `--fabric-dims`; without it, the least that memcpy allows.
  std::optional<Size> fabricDims;
  /// `--fabric-offsets`.
  Size fabricOffsets{4, 1};
  /// `--params` and `--colors`.
  std::map<std::string, int64_t> params, colors;
  bool memcpy = true;
  int64_t channels = 1, westBuffer = 0, eastBuffer = 0;
  std::vector<std::string> importPaths;
  /// File name to text. When this is not empty the disk is never read.
  std::map<std::string, std::string> files;
  /// The loop iterations and calls that comptime code may take, for one set of
  /// parameters or between two configurations of a PE.
  int64_t stepLimit = 5'000'000;
};

/// Reads a `cslc` command line (without the program's name) into `options`,
/// and returns the layout file that it names. `-o` goes to `outputDir`.
llvm::Expected<std::string>
parseCompilerFlags(llvm::ArrayRef<std::string> arguments,
                   CompileOptions &options, std::string *outputDir = nullptr);

struct Image;

/// A checked and linked layout. Copies share it, and it never changes.
class Program {
public:
  /// Errors read `file:line:column: error: ...`.
  static llvm::Expected<Program> compile(llvm::StringRef layoutFile,
                                         const CompileOptions &options);

  Size size() const;
  Size fabricOffsets() const;
  /// How many distinct pairs of file and parameters the PEs have.
  size_t parameterSets() const;
  /// The most memory that a PE needs, with the allowance for code.
  int64_t bytes() const;
  /// The names of `@export_name`, in order.
  std::vector<std::string> exportedNames() const;
  /// The CSL type of each parameter of an exported function, such as "f32".
  llvm::Expected<std::vector<std::string>>
  parameterTypes(llvm::StringRef function) const;
  llvm::ArrayRef<std::string> warnings() const;
  /// Every file that was read, in the form of CompileOptions::files.
  std::map<std::string, std::string> sources() const;

private:
  friend class Simulator;
  explicit Program(std::shared_ptr<const Image> image)
      : image(std::move(image)) {}
  std::shared_ptr<const Image> image;
};

struct Progress {
  /// Modelled cycles, and seconds on this machine, since the call began.
  uint64_t cycles = 0;
  double seconds = 0;
  /// The PEs that have finished the current launch.
  int64_t finishedPes = 0, pes = 0;
};

/// A progress callback that keeps one line up to date on standard error if
/// that is a terminal, and otherwise prints nothing.
std::function<void(const Progress &)> terminalProgress();

struct RunOptions {
  /// Other than 0, shuffles the order of ready tasks and the delays of links.
  uint64_t shuffleSeed = 0;
  /// Called about twice a second in a long run, and then once more at its end
  /// with every PE finished.
  std::function<void(const Progress &)> progress;
  /// Where to write a trace that Perfetto opens.
  std::string traceFile;
  /// A launch that takes more modelled cycles is an error; 0 is no limit.
  uint64_t maxCycles = 0;
  /// The bytes of this machine that the run may use; 0 is what is available.
  uint64_t memoryLimit = 0;
  /// Whether @fmacs rounds its product too. Reports of the SDK differ.
  bool roundsTwice = false;
  /// Whether wavelets that end unread in an input queue are only a warning.
  /// The SDK lets them be, but a later launch would find them there.
  bool allowsUnread = false;

  /// From the CSL_SIM_* variables, with terminalProgress().
  static llvm::Expected<RunOptions> fromEnvironment();
};

struct LaunchStatistics {
  int64_t pes = 0;
  /// Modelled, from the launch until the last PE unblocks the command stream.
  uint64_t cycles = 0;
  /// The largest value on any PE. Element operations are the elements of every
  /// DSD operation, sends included, plus scalar arithmetic.
  uint64_t elementOps = 0, waveletsIn = 0, bytes = 0;
};

/// The size of a value in a PE's memory. On the host each takes a 32-bit word.
enum class ElementSize { Bits16, Bits32 };

class Machine;

/// A loaded program. After an error every further call fails.
class Simulator {
public:
  /// Fails at once if the PEs would not fit this machine's memory.
  static llvm::Expected<Simulator> load(const Program &program,
                                        RunOptions options = {});
  Simulator(Simulator &&) noexcept;
  Simulator &operator=(Simulator &&) noexcept;
  ~Simulator();

  /// memcpy in copy mode. `words` is `[height][width][elements of one PE]`.
  llvm::Error copyToDevice(llvm::StringRef symbol, Rectangle area,
                           llvm::ArrayRef<uint32_t> words,
                           ElementSize size = ElementSize::Bits32);
  llvm::Error copyFromDevice(llvm::StringRef symbol, Rectangle area,
                             llvm::MutableArrayRef<uint32_t> words,
                             ElementSize size = ElementSize::Bits32);

  /// Calls an exported function on every PE, with the bits of each argument,
  /// and runs until all is quiet. A deadlock is an error that says who waits
  /// for what.
  llvm::Expected<LaunchStatistics>
  launch(llvm::StringRef function, llvm::ArrayRef<uint32_t> arguments = {});

  /// memcpy in streaming mode: each word is a wavelet of a stream's colour.
  llvm::Error streamToDevice(int64_t color, Rectangle area,
                             llvm::ArrayRef<uint32_t> words);
  llvm::Error streamFromDevice(int64_t color, Rectangle area,
                               llvm::MutableArrayRef<uint32_t> words);

  /// The bytes of a global variable of a PE's program, exported or not.
  llvm::Expected<std::vector<uint8_t>> readSymbol(int64_t x, int64_t y,
                                                  llvm::StringRef name);

  /// Closes the trace, and fails if wavelets are left in flight.
  llvm::Error stop();

  /// The program's warnings and those of the run so far, each once.
  llvm::ArrayRef<std::string> warnings() const;

private:
  explicit Simulator(std::unique_ptr<Machine> machine);
  std::unique_ptr<Machine> machine;
};

} // namespace cslsim

#endif // STENCIL_SIMULATOR_SIMULATOR_H
