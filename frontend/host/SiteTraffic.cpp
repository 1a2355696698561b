#include "frontend/host/SiteTraffic.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/host/KnownCalls.h"
#include "frontend/host/OtherNames.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/Uses.h"

using namespace clang;

namespace stencil::frontend {

using enum HostAccess;

/// Whether a number of the host's helps to give an index or a loop's bound.
static bool shapesKernel(Value number) {
  llvm::SetVector<Value> reached;
  reached.insert(number);
  for (size_t next = 0; next < reached.size(); ++next)
    for (mlir::Operation *user : Value(reached[next]).getUsers()) {
      auto store = dyn_cast<memref::StoreOp>(user);
      if (store && store.getIndices().empty())
        reached.insert(store.getMemRef());
      else if (isa<scf::YieldOp>(user))
        reached.insert_range(user->getParentOp()->getResults());
      for (Value result : user->getResults()) {
        if (result.getType().isIndex())
          return true;
        if (result.getType().isInteger() && !result.getType().isInteger(1))
          reached.insert(result);
      }
    }
  return false;
}

namespace {

class TrafficFinder {
public:
  TrafficFinder(ArrayRef<const HostSite *> sites, const ImportParts &parts);
  SiteTraffic of(const HostSite &site);
  bool hasLearnt = false;

private:
  bool isOnDevice(const Object &object) const {
    return !object.host || used.contains(&object);
  }
  void add(const HostEffects &effects, bool onlyKept);
  void add(Object &object, HostAccess access, bool isDeep);
  void add(const HostSlice &slice);
  void addPointer(Object &pointer, HostAccess access, bool isDeep);
  void addArray(Object &array, HostAccess access);
  void addOtherNames(Object &object, HostAccess access,
                     const HostSlice *part = nullptr);
  void addOtherName(Object &other, HostAccess access, const VarDecl *from);
  void addBehind(QualType type, const VarDecl *variable);
  void addUnfollowed(const VarDecl *variable);
  void keepApart(Object &leaf, HostAccess access);

  void addWhole(Object &array, const HostSlice &like);
  void addNeighbours();
  void addParts(Object &object);
  void addKept(const HostSite &site);
  void addOutliving();
  void settle(const HostSite &site, Object &object, HostAccess access);
  void checkNests(const HostSite &site);
  void supplyElements(const HostSite &site);

  const Uses &uses;
  Facts &facts;
  ImportContext &context;
  ObjectTree &tree;
  HostView &host;
  HostSites &hostSites;
  ArrayRef<const HostSite *> sites;
  llvm::DenseSet<const Object *> used, changed;
  OtherNames otherNames;

  // For the site in hand.
  SiteTraffic traffic;
  llvm::MapVector<Object *, HostAccess> leaves;
  llvm::DenseSet<std::pair<const Object *, HostAccess>> followed;
  /// The variables from which the site follows pointers that the import has
  /// not.
  SmallVector<const clang::VarDecl *> untraced;
  /// Numbers and pointers that it could set, but only by another name.
  llvm::SetVector<Object *> suspects;
  bool reachesEscaped = false, wantsArrays = true;
  /// Whether the device knows the integers that its slices are computed from.
  bool hasInputs = false;
};

} // namespace

TrafficFinder::TrafficFinder(ArrayRef<const HostSite *> sites,
                             const ImportParts &parts)
    : uses(parts.uses), facts(parts.facts), context(parts.context),
      tree(parts.tree), host(parts.host), hostSites(parts.sites), sites(sites),
      otherNames(parts, used, changed) {
  changed.insert_range(parts.storage.writesSince({}));
  used = changed;
  used.insert_range(parts.storage.readsSince({}));
  // A pointer that chooses among arrays makes arguments of them all.
  for (const Object &object : tree.all())
    if (object.targets.arrays.size() > 1)
      used.insert_range(object.targets.arrays);
  for (const HostSite *site : sites)
    if (llvm::any_of(site->effects.slices, [&](const HostSlice &slice) {
          return slice.bytes && used.contains(slice.address.arrays[0]);
        }))
      used.insert_range(site->effects.inputs);
  for (const Object &object : tree.all())
    if (object.host && object.shape == Shape::Container &&
        facts.heldByHost.contains(object.key))
      otherNames.requireOwnElements(object);
}

/// Counts as touched an object of the kernel's that the site may reach `from`
/// another variable.
void TrafficFinder::addOtherName(Object &other, HostAccess access,
                                 const VarDecl *from) {
  access = std::min(access, Perhaps);
  if (other.shape == Shape::Array)
    return addArray(other, access);
  if (other.isInContainer())
    return add(other, access, true);
  // Most such numbers never change, and the kernel gains by knowing that.
  bool isLikely = from != other.variable && !hostSites.mayBeReached(other);
  add(other, isLikely ? access : Read, false);
  if (access != Read && !other.type->isReferenceType())
    suspects.insert(&other);
}

/// The site touches an object, or a `part` of it, that the kernel does not use
/// by this name. The run finds by address which of the kernel's elements those
/// are. Where an address cannot tell, all that they may be are copied.
void TrafficFinder::addOtherNames(Object &object, HostAccess access,
                                  const HostSlice *part) {
  using Proof = OtherName::Proof;
  bool isMessage = part && part->isMessage;
  bool isExact =
      part && part->bytes && hasInputs && part->address.rows.empty() &&
      part->address.buffers.size() == 1 && part->address.arrays.size() == 1 &&
      !facts.origins.contains(object.key);
  Proof known = isMessage || isExact || hasKnownSize(object) ? Proof::Bytes
                                                             : Proof::Start;
  bool isPointedAt =
      object.type.isNull() &&
      !(object.parent->isInContainer() && isOwner(object.parent->parent->type));
  bool isText = isPointedAt && object.element->isCharType();
  // A cast may have given a pointer to numbers any type.
  bool isByAddress = isPointedAt && !isText &&
                     (object.element->isVoidType() ||
                      shapeOf(innermostOf(object.element)) == Shape::Scalar);
  for (auto [other, needs] : otherNames.of(object, access)) {
    // The kernel must be made to expect a write, which may slow it. If code
    // elsewhere is the only route, the run refuses the write instead.
    bool isExpected = access != Read && object.variable != other->variable &&
                      !hostSites.mayBeReached(*other);
    if (other->shape == Shape::Array && needs <= known && !isExpected)
      isByAddress = true;
    else if (other->shape == Shape::Array && isMessage)
      addWhole(*other, *part);
    else
      addOtherName(*other, access, object.variable);
  }
  if (!wantsArrays || isMessage)
    return;
  if (isByAddress && isExact)
    traffic.aliasedParts.push_back(*part);
  else if (isByAddress)
    traffic.aliases[&object] |= access != Read;
  else if (isText)
    traffic.texts.insert(&object);
}

/// Adds what the pointers in a value may lead to, given no objects for them.
void TrafficFinder::addBehind(QualType type, const VarDecl *variable) {
  bool isConst = type->isPointerType()
                     ? innermostOf(type->getPointeeType()).isConstQualified() &&
                           isPlain(type->getPointeeType())
                     : !mayHoldPointers(type);
  HostAccess access = isConst ? Read : Perhaps;
  for (const OtherName &name : otherNames.behind(type, variable, access))
    addOtherName(*name.object, access, variable);
}

void TrafficFinder::addUnfollowed(const VarDecl *variable) {
  QualType type = variable->getType().getNonReferenceType();
  // If the region declares it, `addKept` finds what its pointers were given.
  bool isOlder = variable->hasGlobalStorage() ||
                 (variable->getDeclContext() == context.instance.function &&
                  (isa<ParmVarDecl>(variable) ||
                   !uses.isInRegion(variable->getLocation())));
  if (isOlder && isOwner(type) && uses.isVisible(variable))
    otherNames.requireOwnElements({.shape = Shape::Container,
                                   .type = type,
                                   .name = variable->getNameAsString(),
                                   .host = HostPlace::of(variable),
                                   .variable = variable});
  if (mayHoldPointers(type) ? isOlder : mayPointAtText(type))
    addBehind(type, variable);
}

/// For a number or a pointer that the kernel does not use by this name.
void TrafficFinder::keepApart(Object &leaf, HostAccess access) {
  bool isCovered =
      leaf.shape == Shape::Scalar &&
      llvm::any_of(std::array{Read, Perhaps, Write}, [&](HostAccess whole) {
        return whole >= access && followed.contains({leaf.parent, whole});
      });
  if (isCovered || leaf.isInContainer() || leaf.type->isReferenceType())
    return;
  if (access != Read)
    return addOtherNames(leaf, access);
  // The launch checks that nothing else changes what the region reads, so a
  // print of it need not stop.
  leaf.isRead |= !otherNames.of(leaf, Read).empty();
}

void TrafficFinder::addArray(Object &array, HostAccess access) {
  if (!array.host)
    return;
  if (array.buffers.empty() || !isOnDevice(array))
    addOtherNames(array, access);
  else if (wantsArrays)
    traffic.slices.push_back(
        {{.buffers = array.buffers, .arrays = {&array}}, access});
}

/// The array is used as `like` is, but at places that are not known here.
void TrafficFinder::addWhole(Object &array, const HostSlice &like) {
  traffic.slices.push_back(
      {.address = {.buffers = array.buffers, .arrays = {&array}},
       .access = like.access,
       .isComputed = like.isComputed,
       .isMessage = like.isMessage});
}

void TrafficFinder::add(const HostSlice &slice) {
  if (!slice.address.buffers.empty() &&
      llvm::all_of(slice.address.arrays,
                   [&](const Object *array) { return isOnDevice(*array); }))
    return traffic.slices.push_back(slice);
  llvm::SaveAndRestore evenIfListed(wantsArrays, true);
  for (Object *array : slice.address.arrays)
    if (isOnDevice(*array))
      addWhole(*array, slice);
    else
      addOtherNames(*array, slice.access, &slice);
}

void TrafficFinder::addPointer(Object &pointer, HostAccess access,
                               bool isDeep) {
  leaves[&pointer] = std::max(leaves.lookup(&pointer), access);
  if (!isDeep || pointer.type->isNullPtrType() ||
      pointer.type->isFunctionPointerType())
    return;
  bool isVector =
      pointer.isInContainer() &&
      containerKindOf(pointer.parent->type) == ContainerKind::Vector;
  if (!isVector)
    access = innermostOf(elementOf(pointer.type)).isConstQualified() ? Read
                                                                     : Perhaps;
  const Address &targets =
      pointer.fixed ? pointer.fixed->address : pointer.targets;
  if (wantsArrays && pointer.host && targets.isNull() && !isVector &&
      mayHoldPointers(pointer.type))
    untraced.push_back(pointer.variable);
  else if (pointer.host && targets.isNull() && mayPointAtText(pointer.type))
    addBehind(pointer.type, pointer.variable);
  for (Object *array : targets.arrays)
    add(*array, access, true);
  for (Object *target : targets.objects)
    add(target->isElement() ? *target->parent : *target, access, true);
}

/// Whether it has a part that the import never met, and whose type `holds` a
/// pointer.
static bool hasUnmet(const Object &object, bool (*holds)(QualType)) {
  if (!object.type.isNull() && !holds(object.type))
    return false;
  if (object.shape == Shape::Record)
    return llvm::any_of(membersOf(object.type), [&](const Member &member) {
      return !object.children.contains(
                 reinterpret_cast<intptr_t>(member.declaration)) &&
             holds(member.type);
    });
  if (object.shape == Shape::Array)
    return object.buffers.empty() && holds(object.element) &&
           object.children.size() < size_t(object.extent.value_or(1));
  return object.children.empty() && holds(object.type);
}

void TrafficFinder::add(Object &object, HostAccess access, bool isDeep) {
  if (object.constant || (isDeep && !followed.insert({&object, access}).second))
    return;
  if (object.shape == Shape::Scalar) {
    leaves[&object] = std::max(leaves.lookup(&object), access);
    return;
  }
  if (object.shape == Shape::Pointer)
    return addPointer(object, access, isDeep);
  if (!isDeep)
    return;
  for (auto [link, child] : object.children)
    add(*child,
        std::min(access, child->shape == Shape::Scalar ? Write : Perhaps),
        true);
  if (!object.host)
    return;
  if (object.shape == Shape::Array)
    addArray(object, access);
  else
    addOtherNames(object, access);

  if (wantsArrays && hasUnmet(object, mayHoldPointers))
    untraced.push_back(object.variable);
  else if (hasUnmet(object, mayPointAtText))
    addBehind(object.shape == Shape::Array ? object.element : object.type,
              object.variable);
}

void TrafficFinder::add(const HostEffects &effects, bool onlyKept) {
  hasInputs = llvm::all_of(
      effects.inputs, [&](const Object *input) { return isOnDevice(*input); });
  for (const HostSlice &slice : effects.slices)
    if (onlyKept)
      add({.address = {.arrays = slice.address.arrays},
           .access = std::min(slice.access, Perhaps),
           .isMessage = slice.isMessage});
    else
      add(slice);
  for (auto [position, reached] : llvm::enumerate(effects.objects)) {
    llvm::SaveAndRestore listed(wantsArrays,
                                position >= effects.firstListed.value_or(0));
    if (!onlyKept || reached.isDeep)
      add(*reached.object, reached.access, reached.isDeep);
  }
  reachesEscaped |= effects.reachesEscaped;
  llvm::append_range(untraced, effects.untraced);
  for (const VarDecl *variable : effects.unfollowed)
    addUnfollowed(variable);
  // A member that the host has pointed elsewhere may also be as it began.
  for (const Object &held : tree.all())
    if (held.host && effects.holders.contains(held.key))
      addBehind(held.type, held.variable);
}

/// What other sites may have left pointers to, in variables that this one uses.
void TrafficFinder::addKept(const HostSite &site) {
  std::set<std::string> holders = site.effects.holders;
  llvm::SetVector<const HostSite *> keepers;
  for (size_t known = 0; known != holders.size();) {
    known = holders.size();
    for (const HostSite *other : sites)
      if (other->effects.keepsPointers &&
          llvm::any_of(other->effects.holders, [&](const std::string &key) {
            return holders.contains(key);
          })) {
        holders.insert(other->effects.holders.begin(),
                       other->effects.holders.end());
        keepers.insert(other);
      }
  }
  for (const HostSite *keeper : keepers)
    if (keeper != &site)
      add(keeper->effects, /*onlyKept=*/true);
  if (!site.effects.completesRequests)
    return;
  for (const HostSite *starter : sites)
    if (starter->effects.awaited)
      add(*starter->effects.awaited, /*onlyKept=*/true);
}

/// An access whose extent is not known may run on through a pool of arrays.
void TrafficFinder::addNeighbours() {
  llvm::MapVector<Object *, HostAccess> whole, neighbours;
  for (const HostSlice &slice : traffic.slices)
    if (!slice.bytes && !slice.isMessage)
      for (Object *array : slice.address.arrays)
        whole[array] =
            std::max(whole.lookup(array), std::min(slice.access, Perhaps));
  for (auto [array, access] : whole)
    for (Object *other : otherNames.beyond(*array, access))
      if (!whole.contains(other) || whole.lookup(other) < access)
        neighbours[other] = std::max(neighbours.lookup(other), access);
  for (auto [array, access] : neighbours)
    addArray(*array, access);
}

void TrafficFinder::addParts(Object &object) {
  add(object, Read, false);
  if (object.shape != Shape::Pointer)
    for (auto [link, child] : object.children)
      addParts(*child);
}

/// If the site leaves the region, the rest of the program sees the host's
/// variables. So the host must first be told those that the region has changed.
void TrafficFinder::addOutliving() {
  for (size_t next = 0; next < tree.all().size(); ++next) {
    Object &object = tree.all()[next];
    if (!object.host || !object.isWritten ||
        (!object.isIndirect && !uses.isLiveAfter(object.variable)))
      continue;
    if (!object.isOpen && (isa<ParmVarDecl>(object.variable) ||
                           !uses.isUnchangedAtEntry(object.variable) ||
                           object.variable->hasInit()))
      host.inPrologue([&] { host.open(object); });
    add(object, Read, false);
  }
}

void TrafficFinder::settle(const HostSite &site, Object &object,
                           HostAccess access) {
  if (!isOnDevice(object))
    return;
  if (object.type.isConstQualified() && access == Perhaps)
    access = Read;
  bool isNumber = object.shape == Shape::Scalar && !object.isInContainer();
  bool isReplied =
      isNumber && access != Read &&
      (access == Write || !object.fixed || object.type->isRealFloatingType() ||
       !(object.assumed || context.options.bindAtLaunch ||
         shapesKernel(object.fixed->scalar)));
  if ((!object.host || object.isWritten) && !site.overwritten.contains(&object))
    traffic.shared.insert(&object);
  if (access != Read && !isReplied && object.host &&
      !object.type->isReferenceType())
    traffic.watched.insert(object.isInContainer() ? object.parent : &object);
  if (!isReplied)
    return;
  traffic.replies.insert(&object);
  if (&object == site.result)
    return;
  hasLearnt |= facts.assigned.insert(object.key).second;
  hasLearnt |= facts.hostWrites[site.key()].insert(object.key).second;
}

void TrafficFinder::checkNests(const HostSite &site) {
  // A function that the host calls may fill arrays of its own.
  ArrayRef<HostSlice> slices =
      llvm::any_of(
          site.code,
          [](const Stmt *code) { return isLoop(code) || isDirective(code); })
          ? site.effects.slices
          : traffic.slices;
  const auto *computed =
      llvm::find_if(slices, std::mem_fn(&HostSlice::isComputed));
  if (computed == slices.end() || site.pragma)
    return;
  if (!site.reason.number.empty() &&
      facts.neededByNests.insert(site.reason.number).second)
    hostSites.startAfresh();
  Refusal refusal = site.reason;
  refusal.notes.push_back(
      {site.location, "the host would have to run all of this, which computes "
                      "the elements of '" +
                          computed->address.arrays[0]->name + "'"});
  throw refusal;
}

/// A print of a few elements need not stop, if the device looks them up.
void TrafficFinder::supplyElements(const HostSite &site) {
  if (site.kind != HostSite::Kind::Statements || site.pragma ||
      !site.effects.isQuiet || !traffic.replies.empty() ||
      traffic.slices.empty() ||
      !llvm::all_of(traffic.slices, [&](const HostSlice &slice) {
        return slice.access == Read && slice.bytes && slice.repeats.empty();
      }))
    return;
  for (const Stmt *statement : site.code)
    for (const Expr *operand : operandsOf(statement))
      if (site.effects.elements.contains(operand) &&
          llvm::all_of(site.effects.elements.lookup(operand),
                       [&](const Object *array) { return isOnDevice(*array); }))
        hasLearnt |= facts.supplied.try_emplace(operand, true).second;
}

SiteTraffic TrafficFinder::of(const HostSite &site) {
  traffic = {};
  leaves.clear();
  followed.clear();
  untraced.clear();
  suspects.clear();
  reachesEscaped = false;
  add(site.effects, /*onlyKept=*/false);
  addKept(site);
  for (const NamedLocal &name : site.names)
    addParts(*name.object);
  for (Object *number : llvm::make_second_range(site.supplied))
    add(*number, Read, false);
  // To reach the site, the host repeats each call on the way to it, except
  // those that it has not yet returned from.
  SmallVector<const SteeredCall *> calls = {site.call};
  for (const PathStep &step : llvm::reverse(site.path)) {
    if (step.opener || (step.call && step.call->site))
      break;
    calls.push_back(step.call);
  }
  for (const SteeredCall *call : calls)
    if (call && call->self)
      add(*call->self, Read, false);

  for (auto [leaf, access] : llvm::to_vector(leaves))
    if (!isOnDevice(*leaf))
      keepApart(*leaf, access);

  bool isListed = site.effects.firstListed.has_value();
  if (reachesEscaped || !untraced.empty() || site.effects.callsUnknown)
    for (Object &object : tree.all()) {
      if (!object.host || !isOnDevice(object) ||
          !hostSites.mayBeReached(object, untraced))
        continue;
      if (object.shape != Shape::Array)
        add(object, Perhaps, false);
      else if (!object.buffers.empty() && !isListed)
        addArray(object, !object.isIndirect && object.element.isConstQualified()
                             ? Read
                             : Perhaps);
    }
  if (!isListed)
    addNeighbours();
  if (site.effects.mayLeave)
    addOutliving();
  for (auto [object, access] : leaves)
    settle(site, *object, access);
  for (Object *object : suspects)
    if (!traffic.replies.contains(object))
      traffic.watched.insert(object);
  checkNests(site);
  supplyElements(site);
  traffic.isLogged = site.effects.isQuiet && traffic.replies.empty() &&
                     traffic.slices.empty() && traffic.aliases.empty() &&
                     traffic.aliasedParts.empty();
  return std::move(traffic);
}

std::vector<SiteTraffic> findTraffic(ArrayRef<const HostSite *> sites,
                                     const ImportParts &parts) {
  TrafficFinder finder(sites, parts);
  auto findAll = [&] {
    std::vector<SiteTraffic> all;
    for (const HostSite *site : sites)
      all.push_back(finder.of(*site));
    return all;
  };
  // What one site sets, the others must be told.
  for (const SiteTraffic &traffic : findAll())
    for (Object *object : traffic.replies)
      object->isWritten = true;
  if (finder.hasLearnt)
    parts.context.retry();
  return findAll();
}

} // namespace stencil::frontend
