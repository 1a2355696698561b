#include "runtime/Launch.h"

#include "runtime/Owners.h"
#include "runtime/Windows.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

#include <cstring>
#include <mutex>

using namespace llvm;

namespace stencil::runtime {
namespace {

/// What launches share. A wafer runs one program, so they take turns.
struct Shared {
  std::mutex turn;
  KernelStore kernels;
  HostLink link;
};

} // namespace

/// Never destroyed, since a static destructor may launch a kernel.
static Shared &shared() {
  static auto *instance = new Shared;
  return *instance;
}

[[gnu::destructor]] static void closeDeviceAtExit() {
  if (std::unique_lock idle{shared().turn, std::try_to_lock})
    shared().link.close();
}

/// The launch that has the device, if it is this thread's.
static thread_local const Launch *holder = nullptr;

Error Launch::takeTurn() {
  if (holder)
    return failure("it is launched from a host statement of kernel '{0}', "
                   "which holds the wafer; let that region call this code "
                   "itself, and remove this one's pragma",
                   holder->embedded.__name);
  turn = std::unique_lock(shared().turn);
  holder = this;
  return Error::success();
}

void Launch::release() {
  statement = nullptr;
  if (std::exchange(turn, {}))
    holder = nullptr;
}

const Buffer *Launch::bufferAt(int64_t argument) const {
  return size_t(argument) < arguments.size()
             ? std::get_if<Buffer>(&arguments[argument])
             : nullptr;
}

static Error notPassed(StringRef name) {
  return failure("the program did not pass '{0}' as kernel.json describes it",
                 name);
}

Error Launch::bindArrays() {
  for (const Array &array : kernel->manifest.arrays) {
    const Buffer *buffer = bufferAt(array.argument);
    if (!buffer)
      return notPassed(array.name);
    Expected<HostArray> bound =
        HostArray::bind(kernel->manifest, array, *buffer, tables);
    if (!bound)
      return bound.takeError();
    arrays.push_back(std::move(*bound));
  }
  return refuseOverlap(wholesOf(arrays), variables);
}

Expected<TypedValue> Launch::scalarAt(int64_t argument, StringRef name,
                                      HostType type) const {
  if (size_t(argument) >= arguments.size())
    return notPassed(name);
  const auto *integer = std::get_if<int64_t>(&arguments[argument]);
  const auto *real = std::get_if<double>(&arguments[argument]);
  if (type.kind == HostType::Float ? !real : !integer)
    return notPassed(name);
  return TypedValue{type, real ? type.fromDouble(*real) : *integer};
}

Expected<std::vector<TypedValue>> Launch::evaluateFormulas() const {
  std::vector<TypedValue> values;
  for (const Formula &formula : kernel->manifest.formulas) {
    std::optional<TypedValue> value;
    if (formula.op != "argument")
      value = evaluateAt(0, formula, values, arrays);
    else if (Error error =
                 scalarAt(formula.argument, formula.name, formula.type)
                     .moveInto(value))
      return error;
    if (!value)
      return failure("kernel.json has an impossible formula '{0}'", formula.op);
    values.push_back(*value);
  }
  for (const LaunchCheck &check : kernel->manifest.checks)
    if (!values[check.formula].bits)
      return failure("{0}", check.message);
  return values;
}

Error Launch::convertInputs() {
  Expected<std::vector<TypedValue>> computed = evaluateFormulas();
  if (!computed)
    return computed.takeError();
  if (Error error = dealOutPoints(kernel->manifest, *computed, arrays, sent))
    return error;
  for (const Scalar &input : kernel->manifest.inputs) {
    Expected<TypedValue> value =
        input.formula ? (*computed)[*input.formula]
                      : scalarAt(input.position, input.name, input.type);
    if (!value)
      return value.takeError();
    if (input.words == 2) {
      append_values(sent.inputs, Lo_32(value->bits), Hi_32(value->bits));
      continue;
    }
    std::optional<uint32_t> word = input.type.toWord(&value->bits);
    if (!word)
      return failure("'{0}' is {1}, which does not fit the device's 32 bits",
                     input.name, input.type.toString(&value->bits));
    sent.inputs.push_back(*word);
  }
  return Error::success();
}

Error Launch::checkChars() const {
  std::string culprit;
  for (const HostArray &array : arrays)
    if (array.layout().type == doubtfulChar)
      array.whole().forEachElement([&](const HostArray::Element &element) {
        if (*element.address & 0x80)
          culprit = array.name();
      });
  for (const Scalar &input : kernel->manifest.scalarArguments())
    if (input.type == doubtfulChar &&
        std::get<int64_t>(arguments[input.position]) & 0x80)
      culprit = input.name;
  if (culprit.empty())
    return Error::success();
  return failure("'{0}' holds a char outside 0 to 127, and char has another "
                 "sign than when this file was translated; translate it again, "
                 "with the flags that compile it",
                 culprit);
}

/// `held` are the arrays as `sent` and `received` hold them.
Error Launch::checkOutputs(ArrayRef<HostArray> held) const {
  const Manifest &manifest = kernel->manifest;
  uint32_t fault = received.outputs.front();
  if (fault > manifest.faults.size())
    return failure("the device reported an unknown fault, {0}", fault);
  if (fault != 0)
    return failure("{0}", manifest.faults[fault - 1]);
  for (const Scalar &output : manifest.outputs)
    if (output.type.kind == HostType::Buffer &&
        !bufferAt(received.outputs[output.firstWord]))
      return failure("the device left '{0}' on no array", output.name);
  return range.checkResults(held, sent, received, embedded.__location);
}

Error Launch::report() const {
  if (environment.reportFile.empty())
    return Error::success();
  const Manifest &manifest = kernel->manifest;
  std::string line;
  raw_string_ostream text(line);
  json::OStream writer(text);
  writer.object([&] {
    writer.attribute("kernel", manifest.name);
    writer.attribute("pes", manifest.width * manifest.height);
    writer.attribute("cycles", costs.cycles);
    writer.attribute("element_ops", costs.elementOps);
    writer.attribute("wavelets_in", costs.waveletsIn);
    writer.attribute("bytes", costs.bytes);
    writer.attribute("copied_bytes", costs.copiedBytes);
    writer.attribute("loads", costs.loads);
    writer.attribute("stops", costs.stops);
    writer.attribute("stop_bytes", costs.stopBytes);
  });
  if (Error error =
          writeFile(environment.reportFile, line + "\n", sys::fs::OF_Append))
    return failure("STENCIL_REPORT: {0}", toString(std::move(error)));
  return Error::success();
}

/// Loads the kernel, and lays out its data.
Error Launch::prepare() {
  if (Error error = takeTurn())
    return error;
  Expected<const Kernel &> found = shared().kernels.find(
      embedded, sizes, std::bind_front(&Launch::bufferAt, this),
      environment.kernelFolder);
  if (!found)
    return found.takeError();
  kernel = &*found;
  if (Error error = bindArrays())
    return error;
  if (Error error = convertInputs())
    return error;
  if (Error error = checkChars())
    return error;
  if (Error error = PairRange::check(wholesOf(arrays)).moveInto(range))
    return error;

  if (Error error = shared().link.load(*kernel, environment.device,
                                       embedded.__location, costs))
    return error;
  for (const HostArray &array : arrays)
    if (Error error = array.scatter(sent))
      return error;
  if (!all_of(kernel->manifest.symbols, std::mem_fn(&Symbol::sent)))
    sent.laterNans = nansInHistories(arrays);
  return Error::success();
}

Error Launch::start() {
  if (Error error = prepare())
    return error;
  dialogue.emplace(shared().link, kernel->manifest, costs).start(sent);
  touches.emplace(arrays, sent, shared().link, costs);
  return Error::success();
}

/// Runs the whole kernel, and no host statement.
Error Launch::runAlone() {
  if (Error error = replay(shared().link, sent, costs, 0).moveInto(received))
    return error;
  release();
  if (Error error = checkOutputs(wholesOf(arrays)))
    return error;
  return report();
}

Error Launch::run() {
  if (environment.check) {
    if (Error error = prepare())
      return error;
    for (const HostArray &array : arrays)
      if (Error error = array.isHistory() ? array.whole().scatter(sent)
                                          : Error::success())
        return error;
    isDeferred = kernel->manifest.stops();
    if (!isDeferred)
      return runAlone();
    release();
    return Error::success();
  }
  Expected<const HostStatement *> skipped = next();
  if (!skipped)
    return skipped.takeError();
  if (*skipped)
    return failure("the program did not run the host statement at {0}",
                   std::exchange(statement, nullptr)->at);
  if (Error error = dialogue->finish(sent).moveInto(received))
    return error;
  release();
  if (Error error = checkOutputs(arrays))
    return error;
  return report();
}

Error Launch::abandon() {
  if (Error error = writeBack())
    return error;
  release();
  return report();
}

void Launch::commit() const {
  for (const HostArray &array : arrays)
    if (array.layout().written)
      array.gather(sent, received);
}

Expected<const Scalar &> Launch::findResult(int64_t result) const {
  for (const Scalar &output : kernel->manifest.outputs)
    if (output.position == result)
      return output;
  return failure("kernel.json has no result {0}", result);
}

Expected<double> Launch::numberResult(int64_t result) const {
  Expected<const Scalar &> output = findResult(result);
  if (!output)
    return output.takeError();
  if (isDeferred)
    return output->type.kind == HostType::Offset ? 1 : 0;
  return numberOf({output->type, output->valueIn(received.outputs)});
}

double numberOf(TypedValue value) {
  // As a signed number, every integer from the device is exact in a double.
  if (value.type.kind == HostType::Offset ||
      (value.type.kind == HostType::Unsigned && value.type.bytes == 8))
    return double(int32_t(value.bits));
  return value.type.toDouble(&value.bits);
}

/// Under STENCIL_CHECK, the program may ask for a resulting pointer before the
/// device has run. It gets a placeholder: an address that no process has, which
/// encodes the number of the result, and an offset of 1. The program adds the
/// two, so the sum also reveals the size of an element.
constexpr uintptr_t kPromised = uintptr_t(1) << 62, kPromiseShift = 40;

/// The real pointer for such a placeholder, or nothing if `pointer` is not one.
std::optional<const void *> Launch::resolve(const void *pointer) const {
  auto bits = reinterpret_cast<uintptr_t>(pointer);
  if (!(bits & kPromised))
    return std::nullopt;
  auto result = int64_t((bits - kPromised) >> kPromiseShift);
  auto unit = int64_t(bits & maskTrailingOnes<uintptr_t>(kPromiseShift));
  auto offset = int64_t(unit ? cantFail(numberResult(result + 1)) : 0);
  return static_cast<char *>(cantFail(bufferResult(result))) + offset * unit;
}

void Launch::resolvePointers() {
  for (auto [result, promise] : std::exchange(devicePointers, {}))
    if (std::optional<const void *> pointer = resolve(promise))
      devicePointers[result] = tables.originalOf(*pointer);
    else
      original.results.erase(result);
  for (auto [elements, container] : std::exchange(original.arrays, {}))
    original.arrays[resolve(elements).value_or(elements)] = container;
}

Expected<void *> Launch::bufferResult(int64_t result) const {
  Expected<const Scalar &> output = findResult(result);
  if (!output)
    return output.takeError();
  if (output->type.kind != HostType::Buffer)
    return failure("result {0} is not a pointer in kernel.json", result);
  if (isDeferred)
    return std::bit_cast<void *>(kPromised + (result << kPromiseShift));
  return bufferAt(received.outputs[output->firstWord])->address;
}

std::optional<LaunchData> Launch::rerun(const LaunchData &other) const {
  std::lock_guard own(shared().turn);
  LaunchCosts uncounted;
  if (errorToBool(shared().link.load(*kernel, environment.device,
                                     embedded.__location, uncounted)))
    return std::nullopt;
  // On other data, a loop may never converge.
  std::optional<LaunchData> result = expectedToOptional(
      replay(shared().link, other, uncounted, 4 * costs.cycles));
  return result && result->outputs.front() == 0 ? result : std::nullopt;
}

Error Launch::compareResult(size_t position, Comparison &comparison) const {
  const Scalar &output = kernel->manifest.outputs[position];
  auto seen = original.results.find(output.position);
  if (seen == original.results.end())
    return Error::success();
  auto pointer = devicePointers.find(output.position);
  bool isPointer = pointer != devicePointers.end();

  uint64_t bits = 0;
  if (const auto *number = std::get_if<double>(&seen->second))
    bits = output.type.fromDouble(*number);
  else if (const auto *address = std::get_if<const void *>(&seen->second))
    bits = reinterpret_cast<uintptr_t>(*address);
  else if (Watch watch = std::get<Watch>(seen->second); watch.read)
    bits = watch.read(watch.address);
  else
    std::memcpy(&bits, const_cast<const void *>(watch.address),
                isPointer ? sizeof(void *) : output.type.bytes);

  std::string name =
      output.name == "return" ? "the returned value" : "'" + output.name + "'";
  if (!isPointer)
    return comparison.compareScalar(
        name, output.type, bits,
        [&](const LaunchData &run) { return output.valueIn(run.outputs); });
  if (bits == reinterpret_cast<uintptr_t>(pointer->second))
    return Error::success();
  return failure("STENCIL_CHECK: {0} points to one place on the device, but "
                 "to another after the original code",
                 name);
}

Error Launch::compare() {
  if (std::exchange(isDeferred, false)) {
    if (Error error = takeTurn())
      return error;
    if (Error error = shared().link.load(*kernel, environment.device,
                                         embedded.__location, costs))
      return error;
    if (Error error = runAlone())
      return error;
    resolvePointers();
  }
  for (auto [elements, container] : original.arrays)
    for (HostArray &array : arrays)
      array.follow(reinterpret_cast<intptr_t>(elements),
                   container.read(container.address));
  std::vector<HostArray> wholes = wholesOf(arrays);
  Comparison comparison(wholes, kernel->manifest.inputs, sent, received,
                        environment.tolerance,
                        [&](const LaunchData &other) { return rerun(other); });
  for (const HostArray &array : wholes)
    if (array.layout().written)
      if (Error error = comparison.compareArray(array))
        return error;
  for (size_t position : seq(kernel->manifest.outputs.size()))
    if (Error error = compareResult(position, comparison))
      return error;
  return Error::success();
}

} // namespace stencil::runtime
