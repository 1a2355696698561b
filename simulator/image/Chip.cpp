#include "simulator/image/Chip.h"

using namespace cslsim;

static constexpr ChipFacts wse2{.name = "WSE-2",
                                .fabric = {757, 996},
                                .firstLocalTaskId = 0,
                                .inputDepth = {6, 6, 4, 4, 2, 2, 2, 2},
                                .outputDepth = {2, 2, 6, 6, 2, 2, 0, 0},
                                .dsrsPerFile = 15,
                                .switchableColors = 0xffffff,
                                .memcpyInputQueues = 1,
                                .memcpyBytes = 2850,
                                .cycles = {.operationStart = 5,
                                           .halfWordStart = 0,
                                           .pairedBanks = true,
                                           .repeatedElement = 1.35,
                                           .hop = 1,
                                           .ramp = 2,
                                           .taskStart = 7,
                                           .timestamp = 10,
                                           .loopBackEdge = 7,
                                           .call = 2,
                                           .descriptorUpdate = 19,
                                           .registerLoad = 5,
                                           .indexedLoad = 4,
                                           .indexedStore = 2,
                                           .divide = 50,
                                           .transcendental = 150}};

static constexpr ChipFacts wse3{.name = "WSE-3",
                                .fabric = {762, 1172},
                                .firstLocalTaskId = 8,
                                .inputDepth = {8, 8, 4, 4, 4, 4, 4, 4},
                                .outputDepth = {8, 8, 8, 8, 8, 8, 8, 8},
                                .dsrsPerFile = 16,
                                .switchableColors = 0x3333ff,
                                .memcpyInputQueues = 2,
                                .memcpyBytes = 4200,
                                .cycles = {.operationStart = 6,
                                           .halfWordStart = 18,
                                           .pairedBanks = false,
                                           .repeatedElement = 1.6,
                                           .hop = 2,
                                           .ramp = 2,
                                           .taskStart = 7,
                                           .timestamp = 11,
                                           .loopBackEdge = 7,
                                           .call = 2,
                                           .descriptorUpdate = 19,
                                           .registerLoad = 6,
                                           .indexedLoad = 4,
                                           .indexedStore = 2,
                                           .divide = 50,
                                           .transcendental = 150}};

const ChipFacts &cslsim::factsOf(Arch chip) {
  return chip == Arch::Wse2 ? wse2 : wse3;
}
