// Teardown, which suspends a colour, and the changes that <tile_config> makes.
#include "simulator/machine/Machine.h"

using namespace cslsim;

void Machine::enterTeardown(Channel &channel, Time time) {
  Pe &pe = *channel.pe;
  channel.isTornDown = true;
  channel.followRoute();
  if (!pe.tile->teardownHandlers[channel.color] &&
      pe.tile->tasks[teardownTaskId].kind != Task::Local)
    return;
  pe.newTeardowns |= 1U << channel.color;
  pe.teardownAt = std::max(pe.teardownAt, time);
  wake(pe, pe.teardownAt);
}

bool Machine::isTeardownHandlerReady(Pe &pe) {
  if (pe.teardownAt > pe.clock) {
    retryAt = std::min(retryAt, pe.teardownAt);
    return false;
  }
  if (pe.tile->tasks[teardownTaskId].kind != Task::Local)
    return true;
  pe.newTeardowns = 0;
  pe.active |= uint64_t{1} << teardownTaskId;
  return false;
}

void Machine::startTeardownHandler(Pe &pe) {
  unsigned color = llvm::countr_zero(pe.newTeardowns);
  pe.newTeardowns &= pe.newTeardowns - 1;
  enterTask(pe, {.routine = *pe.tile->teardownHandlers[color]}, {});
}

static void changeRoute(Route &route, Setting setting, uint64_t value) {
  constexpr unsigned all = bitOf(directionCount) - 1;
  auto set = [&](unsigned position, uint64_t bits) {
    route.setPosition(position, bits & all, bits >> directionCount & all);
  };
  unsigned base = route.rx[0] | route.tx[0] << directionCount;
  switch (setting) {
  case Setting::Directions:
    return set(0, value);
  case Setting::AddDirections:
    return set(0, base | value);
  case Setting::ClearDirections:
    return set(0, base & ~value);
  case Setting::ToggleDirections:
    return set(0, base ^ value);
  case Setting::Switch:
    return set(value >> 2 * directionCount & 3, value);
  case Setting::NoSwitches:
    for (unsigned position = 1; position < 4; ++position)
      set(position, 0);
    return;
  case Setting::Ring:
    route.isRing = value;
    return;
  case Setting::Pop:
    route.pop = static_cast<PopMode>(value & 3);
    return;
  default:
    llvm_unreachable("not a part of a route");
  }
}

void Machine::configure(Pe &pe, Setting setting, uint64_t target,
                        uint64_t value, Location at) {
  if (setting == Setting::TaskPriority) {
    if (target >= taskIdCount)
      fault(pe, at, "there is no task id " + Twine(target));
    uint64_t bit = uint64_t{1} << target;
    pe.urgentTasks = value ? pe.urgentTasks | bit : pe.urgentTasks & ~bit;
    return;
  }
  if (target >= colorCount ||
      !image->routeSets[image->routeSetOf[&pe - pes.data()]][target])
    failNotModelled(at, "a change to the colour " + Twine(target) + " of " +
                            pe.name() + ", which has no configuration there");
  Channel &channel = *pe.channel(target);
  if (!channel.isTornDown && setting != Setting::ExitTeardown)
    warn(pe, at, "undocumented", [&] {
      return formatv("this changes the colour {0} outside a teardown", target);
    });
  if (setting >= Setting::Switch && setting <= Setting::Pop &&
      !(chip.switchableColors >> target & 1))
    fault(
        pe, at,
        formatv("on the {0} the colour {1} has no switch", chip.name, target));

  if (setting == Setting::ExitTeardown) {
    channel.isTornDown = false;
  } else if (setting == Setting::Position) {
    if (value > 3)
      fault(pe, at, "there is no switch position " + Twine(value));
    channel.position = value;
  } else {
    channel.changedRoute = std::make_unique<Route>(*channel.route);
    channel.route = channel.changedRoute.get();
    changeRoute(*channel.changedRoute, setting, value);
  }
  channel.followRoute();
  if (channel.isTornDown)
    return;
  if (image->chip == Arch::Wse3 && llvm::popcount(channel.rx) > 1)
    fault(pe, at, "on the WSE-3 a colour receives from one direction");
  channel.openedAt = pe.clock;
  flow(channel, pe.clock);
}
