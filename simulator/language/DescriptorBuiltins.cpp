// Making and changing DSDs, FIFOs and the ids of DSRs.
#include "simulator/language/Builtins.h"

using namespace cslsim;

/// The bytes of what a DSD on this base counts its offset in.
static int64_t elementBytes(const Value &base, Location at) {
  if (!base.is(Kind::Pointer) || base.type->element->isComptimeOnly)
    fail(at, "expected a pointer to data, got '" + base.type->name + "'");
  const Type *element = base.type->element;
  if (element->is(Kind::Array))
    element = element->element;
  if (element->is(Kind::Int) && element->size == 1)
    fail(at, "a DSD cannot walk over elements of type '" + element->name + "'");
  return element->size;
}

static Value change(Evaluator &e, Op op, const Value &dsd, const Value &operand,
                    Location at, int64_t scale = 0) {
  return e.compute({.op = op,
                    .cycles = e.chip.cycles.descriptorUpdate,
                    .immediate = static_cast<int32_t>(scale)},
                   dsd.type, dsd, operand, at);
}

using Change = std::tuple<Op, Value, int64_t>;

/// Folds the known fields, so that a DSD costs one update at most.
static Value build(Evaluator &e, Value dsd, ArrayRef<Change> changes,
                   Location at) {
  bool hasBase = true;
  llvm::SmallVector<const Change *> late;
  for (const Change &entry : changes) {
    const auto &[op, operand, scale] = entry;
    if (op == Op::SetBase)
      hasBase = operand.isKnown();
    if (operand.isKnown() && (hasBase || op != Op::Advance))
      dsd = change(e, op, dsd, operand, at, scale);
    else
      late.push_back(&entry);
  }
  for (const Change *entry : late) {
    const auto &[op, operand, scale] = *entry;
    dsd = change(e, op, dsd, operand, at, scale);
    if (entry != late.front())
      e.code->routine.code.back().cycles = 1;
  }
  return dsd;
}

/// Merges `.tensor_access` into the settings beside it.
static Value flattenAccess(Evaluator &e, const Value &properties, Location at) {
  const Value *access =
      properties.is(Kind::Struct) ? properties.field("tensor_access") : nullptr;
  if (!access)
    return properties;
  if (!access->is(Kind::Struct) || !access->isKnown())
    fail(at, "a tensor_access must be a struct known at compile time");
  llvm::SmallVector<std::pair<StringRef, Value>, 6> fields;
  for (const Value *source : {access, &properties}) {
    for (auto [index, field] : llvm::enumerate(source->type->fields)) {
      if (source != access && access->field(field.name))
        fail(at, "the setting '" + field.name + "' is given twice");
      if (field.name != "tensor_access")
        fields.emplace_back(field.name,
                            source->part(static_cast<int64_t>(index)));
    }
  }
  return e.makeStruct(fields);
}

static Value coerceField(Evaluator &e, const Value &value, const Type *type,
                         StringRef name, Location at) {
  return *SettingsReader(e, e.makeStruct({{name, value}}), at).get(name, type);
}

/// A field of a mem1d DSD: a number, or a tuple of one.
static Value singleField(Evaluator &e, const Value &value, const Type *type,
                         StringRef name, Location at) {
  if (value.type->isTuple() && value.type->count != 1)
    fail(at, "a mem1d DSD has one loop");
  return coerceField(e, value.type->isTuple() ? value.part(0) : value, type,
                     name, at);
}

static DsdShape readShape(Evaluator &e, SettingsReader &settings) {
  Location at = settings.at;
  const Value &extents = settings.require("extent");
  const Value *strides = settings.find("stride");
  int64_t rank = extents.type->count;
  for (const Value *list : {&extents, strides})
    if (list && (!list->type->isTuple() || !list->isKnown() ||
                 list->type->count != rank || rank < 1 || rank > 4))
      fail(at, "the extents and strides of a mem4d DSD are tuples of equal "
               "length, from 1 to 4, known at compile time");
  DsdShape shape{.rank = static_cast<unsigned>(rank)};
  for (int64_t loop = 0; loop < rank; ++loop) {
    shape.extents[loop] = static_cast<int32_t>(
        coerceField(e, extents.part(rank - 1 - loop), e.types.u16, "extent", at)
            .bits);
    shape.strides[loop] = static_cast<int32_t>(
        strides ? coerceField(e, strides->part(loop), e.types.i16, "stride", at)
                      .bits
                : 1);
  }
  return shape;
}

static Value makeMemoryDsd(Evaluator &e, const Type *type,
                           SettingsReader settings) {
  Location at = settings.at;
  Value base = settings.require("base_address");
  int64_t scale = elementBytes(base, at);
  Descriptor descriptor{.stride = 1, .kind = DsdKind::Mem1d};
  descriptor.addsIndex = settings.flag("wavelet_index_offset");
  llvm::SmallVector<Change> changes{{Op::SetBase, base, 0}};
  if (std::optional<Value> offset = settings.get("offset", e.types.i16))
    changes.emplace_back(Op::Advance, *offset, scale);
  if (type->is(Kind::Mem4d)) {
    if (!base.isKnown())
      e.warn(at, "undocumented",
             "the documents ask for the base of a mem4d DSD at compile time");
    descriptor.kind = DsdKind::Mem4d;
    descriptor.extent = e.builder.addShape(readShape(e, settings), at);
  } else {
    changes.emplace_back(
        Op::SetExtent,
        singleField(e, settings.require("extent"), e.types.u16, "extent", at),
        0);
    if (const Value *stride = settings.find("stride"))
      changes.emplace_back(
          Op::SetStride, singleField(e, *stride, e.types.i8, "stride", at), 0);
  }
  settings.finish();
  return build(e, Value::known(type, descriptor.bits()), changes, at);
}

static void checkFabricNames(Evaluator &e, bool isInput, bool hasColor,
                             bool hasQueue, Location at) {
  const CompileOptions &options = e.compilation.options;
  bool isWse2 = options.chip == Arch::Wse2;
  bool needsColor =
      options.sdk == SdkRelease::V1_4 || (isWse2 && (!isInput || !hasQueue));
  if (needsColor && !hasColor)
    fail(at, "the setting 'fabric_color' is missing");
  if (!isWse2 && !hasQueue)
    fail(at, "on the WSE-3 a fabric DSD needs a queue");
  if (hasColor && !needsColor && !at.file->isLibrary)
    e.warn(at, "deprecated",
           "SDK 2.10 deprecates 'fabric_color' where the queue has the colour");
}

static SimdMode readSimdMode(Evaluator &e, SettingsReader &settings) {
  const CompileOptions &options = e.compilation.options;
  if (options.chip == Arch::Wse3 && options.sdk != SdkRelease::V1_4) {
    // The second is the default, for which a wavelet is taken to hold one
    // value.
    settings.choice("simd_mode", {"simd_off", "simd_max"});
    return SimdMode::Off;
  }
  std::optional<unsigned> mode =
      settings.choice("simd_mode", {"simd_64", "simd_32", "simd_32_or_64"});
  if (!mode)
    return SimdMode::Off;
  return *mode == 0 ? SimdMode::Pairs : SimdMode::Packed;
}

static Value makeFabricDsd(Evaluator &e, const Type *type,
                           SettingsReader settings) {
  bool isInput = type->is(Kind::FabIn);
  Descriptor descriptor{.kind = isInput ? DsdKind::FabIn : DsdKind::FabOut};
  descriptor.setFabric(unnamed, unnamed);
  settings.require("extent");
  llvm::SmallVector<Change> changes{
      {Op::SetExtent, *settings.get("extent", e.types.u16), 0}};
  std::optional<Value> color =
      settings.get("fabric_color", e.types.get(Kind::Color));
  std::optional<Value> queue =
      isInput ? settings.get("input_queue", e.types.get(Kind::InputQueue))
              : settings.get("output_queue", e.types.get(Kind::OutputQueue));
  checkFabricNames(e, isInput, color.has_value(), queue.has_value(),
                   settings.at);
  if (color)
    changes.emplace_back(Op::SetColor, *color, 0);
  if (queue)
    changes.emplace_back(Op::SetQueue, *queue, 0);
  if (!isInput) {
    descriptor.isControl = settings.flag("control");
    descriptor.advancesSwitch = settings.flag("advance_switch");
    descriptor.addsIndex = settings.flag("wavelet_index_offset");
  }
  if (e.compilation.options.chip == Arch::Wse3)
    descriptor.isUrgent = settings.isUrgent();
  descriptor.stride = static_cast<int8_t>(readSimdMode(e, settings));
  settings.rejectNotModelled({"control_transform", "zero"});
  settings.finish();
  return build(e, Value::known(type, descriptor.bits()), changes, settings.at);
}

static Value getDsd(Evaluator &e, const Node &call) {
  if (call[0].kind == NodeKind::Name && call[0].name == "circbuf_dsd")
    failNotModelled(call.at, "circular buffers");
  const Type *type = e.evaluateType(call[0]);
  Value properties = e.evaluate(call[1]);
  if (type->isMemoryDsd())
    return makeMemoryDsd(
        e, type,
        SettingsReader(e, flattenAccess(e, properties, call.at), call.at));
  if (type->is(Kind::FabIn) || type->is(Kind::FabOut))
    return makeFabricDsd(e, type, SettingsReader(e, properties, call.at));
  fail(call[0].at, "'" + type->name + "' is not a type of DSD");
}

static Value evaluateDsd(Evaluator &e, const Node &call,
                         std::initializer_list<Kind> kinds) {
  Value dsd = e.evaluate(call[0]);
  if (!llvm::is_contained(kinds, dsd.type->kind))
    fail(call[0].at,
         "@" + call.name + " does not apply to a '" + dsd.type->name + "'");
  return dsd;
}

/// A pointer to the tensor that `node` names or points at.
static Value evaluateTensor(Evaluator &e, const Node &node) {
  LValue place = e.evaluatePlace(node);
  Value pointer = place.type->is(Kind::Array) ? e.addressOf(place, node.at)
                                              : e.read(place, node.at);
  if (!pointer.type->pointsTo(Kind::Array) && !pointer.type->isMany)
    fail(node.at, "expected a tensor or a pointer to one, got '" +
                      pointer.type->name + "'");
  return pointer;
}

static Value setBase(Evaluator &e, const Node &call) {
  Value dsd = evaluateDsd(e, call, {Kind::Mem1d, Kind::Mem4d});
  Value base = evaluateTensor(e, call[1]);
  elementBytes(base, call[1].at);
  // The old base is gone, so it must not keep its variable alive.
  if (dsd.isKnown())
    dsd = change(e, Op::SetBase, dsd, Value::known(base.type, 0), call.at);
  return change(e, Op::SetBase, dsd, base, call.at);
}

static Value incrementOffset(Evaluator &e, const Node &call) {
  Value dsd = evaluateDsd(e, call, {Kind::Mem1d, Kind::Mem4d});
  Value offset = e.evaluateAs(call[1], e.types.i16);
  const Type *element = e.evaluateType(call[2]);
  if (!element->isWord())
    fail(call[2].at, "expected a numeric type of 16 or 32 bits");
  return change(e, Op::Advance, dsd, offset, call.at, element->size);
}

static Value setLength(Evaluator &e, const Node &call) {
  Value dsd = evaluateDsd(e, call, {Kind::Mem1d, Kind::FabIn, Kind::FabOut});
  return change(e, Op::SetExtent, dsd, e.evaluateAs(call[1], e.types.u16),
                call.at);
}

static Value setStride(Evaluator &e, const Node &call) {
  Value dsd = evaluateDsd(e, call, {Kind::Mem1d});
  return change(e, Op::SetStride, dsd, e.evaluateAs(call[1], e.types.i8),
                call.at);
}

static Value allocateFifo(Evaluator &e, const Node &call) {
  if (!e.isComptime() || e.context != Evaluator::Context::Declaration)
    fail(call.at, "a FIFO must be assigned to a global constant");
  Value buffer = evaluateTensor(e, call[0]);
  if (buffer.type->isConst || buffer.type->isMany ||
      !buffer.type->element->element->isWord() ||
      buffer.type->element->size < 4)
    fail(call[0].at, "a FIFO needs a 'var' array of 16-bit or 32-bit numbers");
  if (e.builder.storage(Pointer::from(buffer.bits)).type !=
      buffer.type->element)
    failNotModelled(call[0].at, "a FIFO in anything but a whole variable");
  SettingsReader settings(
      e, call.operands.size() > 1 ? e.evaluate(call[1]) : e.makeStruct({}),
      call.at);
  settings.rejectNotModelled({"activate_push", "activate_pop", "empty_action",
                              "full_action", "simd_mode", "dest", "src",
                              "xdsr"});
  Descriptor descriptor{.base = static_cast<uint32_t>(e.tile.fifos.size()),
                        .kind = DsdKind::Fifo};
  descriptor.isUrgent =
      e.compilation.options.chip == Arch::Wse3 && settings.isUrgent();
  settings.finish();
  ++e.effects;
  e.tile.fifos.push_back(Pointer::from(buffer.bits).object);
  return Value::known(e.types.get(Kind::Fifo), descriptor.bits());
}

template <bool isWrite>
static Value setFifoLength(Evaluator &e, const Node &call) {
  Value fifo = e.evaluateKnown(call[0], e.types.get(Kind::Fifo));
  Value length = e.evaluateAs(call[1], e.types.u16);
  e.code->emit({.op = Op::SetFifoLength,
                .cycles = e.chip.cycles.registerLoad,
                .a = e.code->use(fifo, call.at),
                .b = e.code->use(length, call.at),
                .immediate = isWrite},
               call.at);
  return e.voidValue();
}

static Value registerId(Evaluator &e, const Node &node, const Type *type) {
  int64_t id = e.evaluateInteger(node);
  if (id < 0 || id >= e.chip.dsrsPerFile)
    fail(node.at, formatv("the {0} is taken to have {1} registers in a file",
                          e.chip.name, e.chip.dsrsPerFile));
  return Value::known(type, id);
}

static Value getDsr(Evaluator &e, const Node &call) {
  const Type *type = e.evaluateType(call[0]);
  if (!type->isDsr())
    fail(call[0].at, "'" + type->name + "' is not a type of DSR");
  Value dsr = registerId(e, call[1], type);
  if (dsr.bits == 0 && !type->is(Kind::DsrSrc0))
    warnReserved(e, call.at, type->name + " 0");
  return dsr;
}

ArrayRef<Builtin> cslsim::descriptorBuiltins() {
  constexpr Builtin::Use anywhere = Builtin::Anywhere;
  static constexpr Builtin table[] = {
      {"get_dsd", 2, 2, anywhere, getDsd},
      {"set_dsd_base_addr", 2, 2, anywhere, setBase},
      {"increment_dsd_offset", 3, 3, anywhere, incrementOffset},
      {"set_dsd_length", 2, 2, anywhere, setLength},
      {"set_dsd_stride", 2, 2, anywhere, setStride},
      {"allocate_fifo", 1, 2, anywhere, allocateFifo},
      {"set_fifo_read_length", 2, 2, Builtin::AtRunTime, setFifoLength<false>},
      {"set_fifo_write_length", 2, 2, Builtin::AtRunTime, setFifoLength<true>},
      {"get_dsr", 2, 2, anywhere, getDsr},
      {"get_xdsr", 1, 1, anywhere,
       [](Evaluator &e, const Node &call) {
         return registerId(e, call[0], e.types.get(Kind::Xdsr));
       }},
      {"get_sr", 1, 1, anywhere, [](Evaluator &e, const Node &call) {
         e.compilation.requireSdk210(call.at, "@get_sr");
         return registerId(e, call[0], e.types.get(Kind::Sr));
       }}};
  return table;
}
