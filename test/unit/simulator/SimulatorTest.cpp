// The simulator's C++ interface, and the address arithmetic under its checks.
#include "simulator/Simulator.h"
#include "simulator/machine/Walk.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace cslsim;
using llvm::cantFail;

static constexpr const char *layout = R"(
const memcpy = @import_module("<memcpy/get_params>", .{ .width = 2, .height = 1 });
layout {
  @set_rectangle(2, 1);
  for (@range(i16, 2)) |x| {
    @set_tile_code(x, 0, "pe/main.csl",
                   .{ .memcpy_params = memcpy.get_params(x), .sends = x == 0 });
    @set_color_config(x, 0, @get_color(0), .{ .routes = if (x == 0) 0x50 else 0x201 });
  }
  @export_name("values", [*]f32, true);
  @export_name("run", fn(f32) void);
  @export_name("race", fn() void);
})";

static constexpr const char *pe = R"(
param memcpy_params;
param sends: bool;
const sys = @import_module("<memcpy/memcpy>", memcpy_params);
var values = @zeros([3]f32);
var pointer: [*]f32 = &values;
const all = @get_dsd(mem1d_dsd, .{ .tensor_access = |i|{3} -> values[i] });
const in = @get_dsd(fabin_dsd, .{ .extent = 3, .input_queue = @get_input_queue(2) });
const out = @get_dsd(fabout_dsd, .{ .extent = 3, .output_queue = @get_output_queue(2) });
fn run(factor: f32) void {
  if (sends) @fmuls(out, all, factor + 1.0) else @fadds(all, all, in);
  sys.unblock_cmd_stream();
}
task first() void { values[0] = 1.0; }
task second() void { values[0] = 2.0; }
fn race() void {
  @activate(@get_local_task_id(8));
  @activate(@get_local_task_id(9));
  sys.unblock_cmd_stream();
}
comptime {
  @initialize_queue(@get_input_queue(2), .{ .color = @get_color(0) });
  @initialize_queue(@get_output_queue(2), .{ .color = @get_color(0) });
  @bind_local_task(first, @get_local_task_id(8));
  @bind_local_task(second, @get_local_task_id(9));
  @export_symbol(pointer, "values");
  @export_symbol(run);
  @export_symbol(race);
})";

static llvm::Expected<Program> compile(const std::string &peText = pe) {
  return Program::compile("layout.csl", {.files = {{"layout.csl", layout},
                                                   {"pe/main.csl", peText}}});
}

static uint32_t word(float value) { return std::bit_cast<uint32_t>(value); }

static bool mentions(llvm::Error error, llvm::StringRef text) {
  return llvm::StringRef(llvm::toString(std::move(error))).contains(text);
}

TEST(Simulator, CopiesLaunchesAndCounts) {
  Program program = cantFail(compile());
  EXPECT_EQ(program.parameterSets(), 2U);
  EXPECT_EQ(cantFail(program.parameterTypes("run")),
            std::vector<std::string>{"f32"});
  Simulator simulator = cantFail(Simulator::load(program));
  cantFail(simulator.copyToDevice(
      "values", {0, 0, 2, 1},
      {word(1), word(2), word(3), word(10), word(20), word(30)}));
  LaunchStatistics first = cantFail(simulator.launch("run", {word(1)}));
  LaunchStatistics second = cantFail(simulator.launch("run", {word(2)}));
  std::vector<uint32_t> result(3);
  cantFail(simulator.copyFromDevice("values", {1, 0}, result));
  cantFail(simulator.stop());

  EXPECT_EQ(result, (std::vector{word(15), word(30), word(45)}));
  EXPECT_EQ(second.pes, 2);
  EXPECT_EQ(second.elementOps, 4U);
  EXPECT_EQ(second.waveletsIn, 3U);
  EXPECT_EQ(second.bytes, static_cast<uint64_t>(program.bytes()));
  EXPECT_EQ(second.cycles, first.cycles);
  EXPECT_TRUE(simulator.warnings().empty());
}

TEST(Simulator, StaysFailedAfterAnError) {
  Simulator simulator = cantFail(Simulator::load(cantFail(compile())));
  EXPECT_TRUE(
      mentions(simulator.copyToDevice("values", {}, {1, 2, 3, 4}),
               "layout.csl:10:3: error: PE (0, 0): the host copies 16"));
  EXPECT_TRUE(mentions(simulator.launch("race").takeError(), "already failed"));
}

TEST(Simulator, RejectsBadCommands) {
  Program program = cantFail(compile());
  auto fresh = [&] { return cantFail(Simulator::load(program)); };
  EXPECT_TRUE(mentions(fresh().copyToDevice("values", {1, 0, 2, 1}, {1, 2}),
                       "do not lie in the rectangle"));
  EXPECT_TRUE(mentions(fresh().copyToDevice("run", {}, {1}), "no variable"));
  EXPECT_TRUE(mentions(fresh().launch("run").takeError(), "takes 1 arguments"));
  EXPECT_TRUE(mentions(fresh().streamToDevice(0, {}, {1}), "memcpy's streams"));
}

TEST(Simulator, SeedsAreRepeatableAndChangeTheOrderOfTasks) {
  Program program = cantFail(compile());
  auto winner = [&](uint64_t seed) {
    Simulator simulator =
        cantFail(Simulator::load(program, {.shuffleSeed = seed}));
    cantFail(simulator.launch("race"));
    uint32_t value = 0;
    cantFail(simulator.copyFromDevice("values", {}, value));
    return value;
  };
  std::set<uint32_t> winners;
  for (uint64_t seed = 1; seed <= 16; ++seed) {
    EXPECT_EQ(winner(seed), winner(seed));
    winners.insert(winner(seed));
  }
  EXPECT_EQ(winners, (std::set{word(1), word(2)}));
}

TEST(Simulator, RefusesWhatExceedsThisMachine) {
  EXPECT_TRUE(mentions(
      Simulator::load(cantFail(compile()), {.memoryLimit = 1000}).takeError(),
      "--fabric"));
}

TEST(Simulator, LetsALayoutGoOnWhileItConfiguresPes) {
  CompileOptions options{.memcpy = false, .stepLimit = 10};
  options.files = {{"layout.csl", R"(layout {
    @set_rectangle(100, 1);
    for (@range(u16, 100)) |x| @set_tile_code(x, 0);
  })"}};
  EXPECT_EQ(cantFail(Program::compile("layout.csl", options)).size().width,
            100);
}

TEST(Simulator, LaunchesTheUnblockingFunctionItself) {
  Simulator simulator = cantFail(Simulator::load(cantFail(compile(R"(
    param memcpy_params;
    const sys = @import_module("<memcpy/memcpy>", memcpy_params);
    comptime { @export_symbol(sys.unblock_cmd_stream, "race"); })"))));
  EXPECT_EQ(cantFail(simulator.launch("race")).pes, 2);
}

TEST(Simulator, LimitsNesting) {
  for (const char *opening :
       {"(", "-", "1 + ", "if (true) ", ".{", "*", "a."}) {
    std::string text = "const deep = ";
    for (int level = 0; level < 100000; ++level)
      text += opening;
    EXPECT_TRUE(mentions(compile(text).takeError(), "nested more than"))
        << opening;
  }
}

TEST(Simulator, LocatesTheErrorInAnyDamagedProgram) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  std::string original = pe;
  for (int round = 0; round < 1500; ++round) {
    std::string text = original;
    std::string patch = original.substr(random() % text.size(), random() % 12);
    text.replace(random() % text.size(), random() % 12, patch);
    llvm::Expected<Program> program = compile(text);
    llvm::Error error = program.takeError();
    if (!error)
      error = cantFail(Simulator::load(*program, {.maxCycles = 10000}))
                  .launch("run", {0})
                  .takeError();
    if (error)
      EXPECT_TRUE(mentions(std::move(error), ".csl:")) << text;
  }
}

TEST(Walk, AgreesWithEnumeration) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  auto makeWalk = [&](std::set<int64_t> &bytes) {
    DsdShape shape;
    for (unsigned loop = 0; loop < 3; ++loop) {
      shape.extents[loop] = static_cast<int32_t>(1 + random() % 3);
      shape.strides[loop] = static_cast<int32_t>(random() % 9) - 4;
    }
    int64_t size = random() % 2 ? 2 : 4;
    auto offset = static_cast<int64_t>(1000 + 2 * (random() % 16));
    Walk walk = Walk::of(Pointer::to(1).plus(offset), shape, size);
    for (int64_t element = 0; element < shape.elements(); ++element) {
      EXPECT_EQ(walk.offsetOf(element), offset);
      for (int64_t byte = 0; byte < size; ++byte)
        bytes.insert(offset + byte);
      unsigned loop = 0;
      for (int64_t rest = element + 1;
           loop < 2 && rest % shape.extents[loop] == 0; ++loop)
        rest /= shape.extents[loop];
      offset += shape.strides[loop] * size;
    }
    return walk;
  };
  OverlapTest overlaps;
  for (int round = 0; round < 2000; ++round) {
    std::set<int64_t> first, second;
    Walk a = makeWalk(first), b = makeWalk(second);
    EXPECT_EQ(a.bounds(), std::pair(*first.begin(), *first.rbegin() + 1));
    bool shares = false;
    for (int64_t byte : second) {
      EXPECT_EQ(a.touches(byte, 1), first.contains(byte));
      shares |= first.contains(byte);
    }
    EXPECT_EQ(overlaps(a, b), shares);
  }
}
