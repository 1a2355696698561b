// Colours, queues and task ids, and the binding and scheduling of tasks.
#include "simulator/language/Builtins.h"

using namespace cslsim;

static bool isWse2(Evaluator &e) {
  return e.compilation.options.chip == Arch::Wse2;
}

static Value makeIdentifier(Evaluator &e, const Node &call, Kind kind,
                            int64_t least, int64_t most) {
  const Type *type = e.types.get(kind);
  Value id = e.evaluate(call[0]);
  if (!id.isKnown() && kind != Kind::InputQueue && kind != Kind::OutputQueue)
    return e.coerce(id, e.types.u16, call[0].at).as(type);
  if (!id.isKnown() || !id.type->isInteger())
    fail(call[0].at, "expected an integer known at compile time");
  if (id.integer() < least || id.integer() > most)
    fail(call.at, formatv("on the {0} a '{1}' is from {2} to {3}, not {4}",
                          e.chip.name, type->name, least, most, id.integer()));
  return id.as(type);
}

static Value getColor(Evaluator &e, const Node &call) {
  return makeIdentifier(e, call, Kind::Color, 0, colorCount - 1);
}

static Value getLocalTaskId(Evaluator &e, const Node &call) {
  return makeIdentifier(e, call, Kind::LocalTaskId, e.chip.firstLocalTaskId,
                        lastLocalTaskId);
}

static Value getControlTaskId(Evaluator &e, const Node &call) {
  return makeIdentifier(e, call, Kind::ControlTaskId, 0, taskIdCount - 1);
}

static Value getInputQueue(Evaluator &e, const Node &call) {
  return makeIdentifier(e, call, Kind::InputQueue, 0, queueCount - 1);
}

static Value getOutputQueue(Evaluator &e, const Node &call) {
  return makeIdentifier(e, call, Kind::OutputQueue, 0,
                        queueCount - 1 - llvm::count(e.chip.outputDepth, 0));
}

static Value getMicrothread(Evaluator &e, const Node &call) {
  if (isWse2(e))
    fail(call.at, "only the WSE-3 has microthread ids");
  return makeIdentifier(e, call, Kind::Microthread, 0, microthreadCount - 1);
}

/// What a data task listens to.
static const Type *channelType(Evaluator &e) {
  return e.types.get(isWse2(e) ? Kind::Color : Kind::InputQueue);
}

static Value getDataTaskId(Evaluator &e, const Node &call) {
  return e.evaluateAs(call[0], channelType(e))
      .as(e.types.get(Kind::DataTaskId));
}

Task cslsim::taskOf(Evaluator &e, Function &function, Location at) {
  Task task{.routine = e.routineOf(function, at)};
  for (const Field &parameter : function.type->fields)
    task.parameters.push_back(
        {static_cast<uint8_t>(parameter.type->bits), parameter.type->isSigned});
  return task;
}

static void checkPayload(const Type *type, Task::Kind kind, Location at) {
  size_t count = type->fields.size();
  if (kind == Task::Local && count > 0)
    fail(at, "a local task takes no arguments");
  if (kind == Task::Data && count == 0)
    fail(at, "a data task takes the wavelet as its arguments");
  unsigned bits = 0;
  for (const Field &parameter : type->fields)
    bits += parameter.type->isWord() ? parameter.type->bits : 64;
  if (bits > 32)
    fail(at, "a task takes one number of 32 bits, or up to two of 16");
}

template <Task::Kind kind, Kind idKind>
static Value bindTask(Evaluator &e, const Node &call) {
  Value value = e.evaluate(call[0]);
  if (!value.is(Kind::Function) || !value.type->isTask)
    fail(call[0].at, "expected a task, got '" + value.type->name + "'");
  checkPayload(value.type, kind, call.at);
  Value idValue = e.evaluateKnown(call[1], e.types.get(idKind));
  unsigned id = idValue.bits;

  bool isControl = kind == Task::Control;
  Task &task = (isControl ? e.tile.controlTasks : e.tile.tasks)[id];
  Location &boundAt = (isControl ? e.controlTaskAt : e.taskAt)[id];
  if (task.kind != Task::Unbound)
    fail(call.at,
         "the task id " + Twine(id) + " is already bound at " + boundAt.str());
  auto &function = value.object<Function>();
  task = taskOf(e, function, call.at);
  task.kind = kind;
  boundAt = call.at;
  if (!isControl)
    function.taskId = idValue;
  if (id == 21 && !isControl && e.compilation.options.memcpy)
    fail(call.at, "memcpy binds the task id 21 itself");
  if ((id >= 27 && id <= 30) || (id >= 33 && id <= 37) ||
      (isWse2(e) && id >= 21 && id <= 23))
    warnReserved(e, call.at, "the task id " + Twine(id));
  return e.voidValue();
}

/// Replaces a task by the id that it is bound to.
static Value idOfTask(const Value &value, Location at) {
  if (!value.is(Kind::Function) || !value.type->isTask)
    return value;
  const auto &function = value.object<Function>();
  if (!function.taskId.type)
    fail(at, "the task '" + function.declaration->name + "' is not bound");
  return function.taskId;
}

Value cslsim::activationId(Evaluator &e, const Value &value, Location at) {
  return e.coerce(idOfTask(value, at), e.types.get(Kind::LocalTaskId), at);
}

Value cslsim::blockingId(Evaluator &e, const Value &value, Location at) {
  Value id = idOfTask(value, at);
  if (id.is(Kind::Microthread))
    failNotModelled(at, "blocking a microthread");
  if (!id.is(Kind::LocalTaskId) && !id.is(Kind::DataTaskId) &&
      id.type != channelType(e))
    fail(at, "expected a task id or a '" + channelType(e)->name + "', got '" +
                 id.type->name + "'");
  return id;
}

template <Op op> static Value schedule(Evaluator &e, const Node &call) {
  Value id = e.evaluate(call[0]);
  if (id.type->isFunction())
    fail(call[0].at, "@" + call.name + " takes a task id, not a task");
  id = op == Op::Activate ? activationId(e, id, call[0].at)
                          : blockingId(e, id, call[0].at);
  if (!e.isComptime()) {
    e.code->emit({.op = op, .cycles = 1, .a = e.code->use(id, call.at)},
                 call.at);
    return e.voidValue();
  }
  uint64_t bit = uint64_t{1} << id.bits;
  if (op == Op::Activate) {
    e.tile.active |= bit;
    e.activatedIds.emplace_back(id.bits, call.at);
  } else if (op == Op::Block) {
    e.tile.blocked |= bit;
  } else {
    e.tile.blocked &= ~bit;
    e.explicitlyUnblocked |= bit;
  }
  return e.voidValue();
}

static Value initializeQueue(Evaluator &e, const Node &call) {
  Value queue = e.evaluate(call[0]);
  bool isInput = queue.is(Kind::InputQueue);
  if (!isInput && !queue.is(Kind::OutputQueue))
    fail(call[0].at, "expected a queue, got '" + queue.type->name + "'");
  std::string name =
      formatv("the {0} queue {1}", isInput ? "input" : "output", queue.bits);
  uint8_t &initialised = isInput ? e.initialisedInputs : e.initialisedOutputs;
  if (initialised >> queue.bits & 1)
    fail(call.at, name + " is initialised twice");
  initialised |= 1 << queue.bits;
  if (queue.bits < (isInput ? e.chip.memcpyInputQueues : 1))
    warnReserved(e, call.at, name);

  SettingsReader settings(
      e, call.operands.size() > 1 ? e.evaluate(call[1]) : e.makeStruct({}),
      call.at);
  if (isInput || !isWse2(e)) {
    settings.require("color");
    uint8_t color = settings.known("color", e.types.get(Kind::Color))->bits;
    if (isInput && llvm::is_contained(e.tile.inputColor, color))
      e.warn(call.at, "shared-colour",
             "two input queues are bound to the colour " + Twine(+color));
    (isInput ? e.tile.inputColor : e.tile.outputColor)[queue.bits] = color;
  }
  if (!isWse2(e))
    settings.rejectNotModelled({"ctrl_table_id", "dense_mode"});
  else if (isInput && settings.isUrgent())
    e.tile.urgentQueues |= 1 << queue.bits;
  settings.finish();
  return e.voidValue();
}

static Value setControlTaskTable(Evaluator &e, const Node &call) {
  if (isWse2(e) || std::exchange(e.hasControlTaskTable, true))
    fail(call.at, "only the WSE-3 has a table of control tasks, and only one");
  if (!call.operands.empty()) {
    SettingsReader settings(e, e.evaluate(call[0]), call.at);
    settings.known("instructions", e.types.u16);
    settings.known("stride", e.types.u16);
    settings.finish();
  }
  return e.voidValue();
}

ArrayRef<Builtin> cslsim::taskBuiltins() {
  constexpr Builtin::Use anywhere = Builtin::Anywhere,
                         inBlock = Builtin::InComptimeBlock,
                         either = Builtin::InComptimeBlockOrAtRunTime;
  static constexpr Builtin table[] = {
      {"get_color", 1, 1, anywhere, getColor},
      {"get_local_task_id", 1, 1, anywhere, getLocalTaskId},
      {"get_control_task_id", 1, 1, anywhere, getControlTaskId},
      {"get_data_task_id", 1, 1, anywhere, getDataTaskId},
      {"get_input_queue", 1, 1, anywhere, getInputQueue},
      {"get_output_queue", 1, 1, anywhere, getOutputQueue},
      {"get_ut_id", 1, 1, anywhere, getMicrothread},
      {"bind_local_task", 2, 2, inBlock,
       bindTask<Task::Local, Kind::LocalTaskId>},
      {"bind_data_task", 2, 2, inBlock, bindTask<Task::Data, Kind::DataTaskId>},
      {"bind_control_task", 2, 2, inBlock,
       bindTask<Task::Control, Kind::ControlTaskId>},
      {"activate", 1, 1, either, schedule<Op::Activate>},
      {"block", 1, 1, either, schedule<Op::Block>},
      {"unblock", 1, 1, either, schedule<Op::Unblock>},
      {"initialize_queue", 1, 2, inBlock, initializeQueue},
      {"set_control_task_table", 0, 1, inBlock, setControlTaskTable}};
  return table;
}
