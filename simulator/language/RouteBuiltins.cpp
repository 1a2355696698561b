// Colour configurations: routes, switches and filters.
#include "simulator/language/Builtins.h"

using namespace cslsim;

constexpr unsigned firstMemcpyColor = 21;
constexpr uint8_t allDirections = (1 << directionCount) - 1;

static uint8_t readDirections(const Value &value, Location at) {
  if (value.is(Kind::Direction))
    return bitOf(value.bits);
  if (!value.type->isTuple())
    fail(at, "expected directions, got '" + value.type->name + "'");
  uint8_t set = 0;
  for (int64_t index = 0; index < value.type->count; ++index) {
    const Value &direction = value.part(index);
    if (!direction.is(Kind::Direction) || (set & bitOf(direction.bits)))
      fail(at, "expected distinct directions, got " + value.str());
    set |= bitOf(direction.bits);
  }
  return set;
}

namespace {
/// The directions of a route, or those that a switch position changes.
struct RouteDirections {
  uint8_t rx = 0, tx = 0;
};
} // namespace

static RouteDirections readBits(Evaluator &e, const Value &value, Location at) {
  e.compilation.requireSdk210(at, "routes as bit vectors");
  if (value.bits >> (2 * directionCount))
    fail(at, "a route has 10 bits");
  return {static_cast<uint8_t>(value.bits & allDirections),
          static_cast<uint8_t>(value.bits >> directionCount)};
}

static RouteDirections readDirections(SettingsReader &settings) {
  const Value *rx = settings.find("rx"), *tx = settings.find("tx");
  return {rx ? readDirections(*rx, settings.at) : uint8_t{0},
          tx ? readDirections(*tx, settings.at) : uint8_t{0}};
}

static void readPopMode(SettingsReader &settings, Route &route) {
  if (std::optional<unsigned> mode =
          settings.choice("pop_mode", {"no_pop", "always_pop", "pop_on_advance",
                                       "pop_on_advance_nop"}))
    route.pop = static_cast<PopMode>(*mode);
}

static RouteDirections readPosition(Evaluator &e, const Value &value,
                                    Location at) {
  RouteDirections change;
  if (value.type->isInteger()) {
    change = readBits(e, value, at);
  } else {
    SettingsReader settings(e, value, at);
    change =
        settings.flag("invalid") ? RouteDirections() : readDirections(settings);
    settings.finish();
  }
  if (llvm::popcount(change.rx) > 1)
    fail(at, "a switch position receives from one direction");
  if (change.rx && change.tx && e.compilation.options.chip == Arch::Wse2)
    fail(at, "on the WSE-2 a switch position changes rx or tx, not both");
  return change;
}

static void readSwitches(Evaluator &e, SettingsReader settings, Route &route) {
  for (unsigned position = 1; position < 4; ++position) {
    const Value *value = settings.find("pos" + std::to_string(position));
    RouteDirections change =
        value ? readPosition(e, *value, settings.at) : RouteDirections();
    route.setPosition(position, change.rx, change.tx);
  }
  route.isRing = settings.flag("ring_mode");
  if (auto start = settings.known("current_switch_pos", e.types.u8)) {
    if (start->bits > 3 || !(route.validPositions() >> start->bits & 1))
      fail(settings.at, "current_switch_pos is not a valid position");
    route.startPosition = start->bits;
  }
  readPopMode(settings, route);
  settings.finish();
}

static Filter readFilter(Evaluator &e, SettingsReader settings) {
  auto number = [&](StringRef name) -> uint16_t {
    std::optional<Value> value = settings.known(name, e.types.u16);
    return value ? value->bits : 0;
  };
  settings.require("kind");
  unsigned kind =
      *settings.choice("kind", {"counter", "range", "sparse_counter"});
  if (kind == 2)
    failNotModelled(settings.at, "sparse counter filters");
  Filter filter;
  if (kind == 1) {
    filter = {.kind = Filter::Range,
              .least = number("min_idx"),
              .most = number("max_idx")};
  } else {
    filter = {.kind = Filter::Counter,
              .countsData = settings.flag("count_data"),
              .countsControl = settings.flag("count_control"),
              .start = number("init_counter"),
              .limit = number("limit1"),
              .most = number("max_counter")};
    settings.rejectNotModelled({"filter_control"});
    if (settings.find("fast_mode"))
      e.warn(settings.at, "undocumented",
             "the setting 'fast_mode' is not documented, and is ignored");
  }
  settings.finish();
  return filter;
}

static Route readRoute(Evaluator &e, const Value &configuration, Location at) {
  SettingsReader settings(e, configuration, at);
  Route route;
  RouteDirections base;
  const Value &routes = settings.require("routes");
  if (routes.type->isInteger()) {
    base = readBits(e, routes, at);
  } else {
    SettingsReader inner(e, routes, at);
    base = readDirections(inner);
    route.swapsX = inner.flag("color_swap_x");
    route.swapsY = inner.flag("color_swap_y");
    readPopMode(inner, route);
    inner.finish();
  }
  if (route.swapsX && route.swapsY)
    failNotModelled(at, "a colour swap in both directions");
  if (llvm::popcount(base.rx) > 1 && e.compilation.options.chip == Arch::Wse3)
    fail(at, "on the WSE-3 a colour receives from one direction");
  route.setPosition(0, base.rx, base.tx);
  if (const Value *switches = settings.find("switches"))
    readSwitches(e, SettingsReader(e, *switches, at), route);
  if (const Value *filter = settings.find("filter"))
    route.filter = readFilter(e, SettingsReader(e, *filter, at));
  route.startsInTeardown = settings.flag("teardown");
  settings.finish();
  return route;
}

/// Reads the last two arguments, a colour and its configuration.
static std::pair<unsigned, uint32_t> evaluateRoute(Evaluator &e,
                                                   const Node &call) {
  Compilation &compilation = e.compilation;
  const Node &colorNode = call[call.operands.size() - 2];
  unsigned color = e.evaluateKnown(colorNode, e.types.get(Kind::Color)).bits;
  Value configuration = e.evaluate(*call.operands.back());
  auto [entry, isNew] = compilation.routeOfSettings.try_emplace(configuration);
  if (isNew)
    entry->second =
        compilation.internRoute(readRoute(e, configuration, call.at), call.at);

  if (color >= firstMemcpyColor)
    warnReserved(e, call.at, "the colour " + Twine(color));
  if (compilation.image.routes[entry->second].validPositions() != 1 &&
      !(e.chip.switchableColors >> color & 1))
    fail(call.at, formatv("on the {0} the colour {1} has no switch",
                          e.chip.name, color));
  return {color, entry->second};
}

static Value setColorConfig(Evaluator &e, const Node &call) {
  int64_t pe = evaluatePe(e, call);
  auto [color, route] = evaluateRoute(e, call);
  uint32_t &set = e.compilation.image.routeSetOf[pe];
  set = e.compilation.withRoute(set, color, route, call.at);
  e.compilation.resetSteps();
  return e.voidValue();
}

static Value setLocalColorConfig(Evaluator &e, const Node &call) {
  auto [color, route] = evaluateRoute(e, call);
  if (std::exchange(e.tile.localRoutes[color], route))
    fail(call.at,
         "the colour " + Twine(color) + " is configured twice on a PE");
  return e.voidValue();
}

static Value setTeardownHandler(Evaluator &e, const Node &call) {
  Value handler = e.evaluate(call[0]);
  const Type *type = handler.type;
  if (!type->is(Kind::Function) || type->isTask || !type->fields.empty() ||
      !type->element->is(Kind::Void))
    fail(call[0].at, "expected a 'fn() void', got '" + type->name + "'");
  unsigned color = e.evaluateKnown(call[1], e.types.get(Kind::Color)).bits;
  if (e.tile.teardownHandlers[color])
    fail(call.at,
         "the colour " + Twine(color) + " has a teardown handler already");
  e.tile.teardownHandlers[color] =
      e.routineOf(handler.object<Function>(), call.at);
  e.teardownHandlerAt = call.at;
  return e.voidValue();
}

ArrayRef<Builtin> cslsim::routeBuiltins() {
  static constexpr Builtin table[] = {
      {"set_color_config", 4, 4, Builtin::InLayout, setColorConfig},
      {"set_teardown_handler", 2, 2, Builtin::InComptimeBlock,
       setTeardownHandler},
      {"set_local_color_config", 2, 2, Builtin::InComptimeBlock,
       setLocalColorConfig}};
  return table;
}
