#include "frontend/import/Attributes.h"

using namespace clang;

namespace stencil::frontend {

using Kind = clang::attr::Kind;
using enum Kind;

// clang-format off
/// These guide warnings, name lookup and overloading, which are over by now.
constexpr Kind kForChecking[] = {
    AcquireCapability, AcquireHandle, AcquiredAfter, AcquiredBefore,
    AnalyzerNoReturn, Annotate, ArgumentWithTypeTag, AssertCapability,
    Availability, AvailableOnlyInDefaultEvalMethod, CallableWhen, CalledOnce,
    Capability, ConstInit, Consumable, ConsumableAutoCast,
    ConsumableSetOnRead, Deprecated, DiagnoseAsBuiltin, DiagnoseIf, EnableIf,
    EnforceTCB, EnforceTCBLeaf, EnumExtensibility, Error,
    ExcludeFromExplicitInstantiation, ExplicitInit, ExternalSourceSymbol,
    FallThrough, Final, FlagEnum, Format, FormatArg, FormatMatches, GuardedBy,
    GuardedVar, LifetimeBound, LifetimeCaptureBy, LockReturned, LocksExcluded,
    MSConstexpr, NoSpecializations, NoThreadSafetyAnalysis, NonString,
    Overloadable, Override, Owner, Ownership, ParamTypestate, Pointer,
    PreferredName, PreferredType, PtGuardedBy, PtGuardedVar,
    ReadOnlyPlacement, ReentrantCapability, Reinitializes, ReleaseCapability,
    ReleaseHandle, RequiresCapability, ReturnTypestate, ScopedLockable,
    Sentinel, SetTypestate, Suppress, TestTypestate, TryAcquireCapability,
    TypeTagForDatatype, UnsafeBufferUsage, Unused, UseHandle, WarnUnused,
    WarnUnusedResult};

/// Promises, which only make some programs undefined, and hints for speed.
constexpr Kind kForOptimising[] = {
    AlignValue, AllocAlign, AllocSize, AlwaysInline, AssumeAligned, Builtin,
    C11NoReturn, CXX11NoReturn, CXXAssume, Callback, CarriesDependency,
    CodeAlign, Cold, Const, Convergent, CountedBy, CountedByOrNull,
    DisableTailCalls, Flatten, GNUInline, Hot, InferredNoReturn, Leaf, Likely,
    LoopHint, MallocSpan, MayAlias, MaybeUndef, MinSize, MinVectorWidth,
    MustTail, NoAlias, NoBuiltin, NoConvergent, NoDuplicate, NoEscape,
    NoInline, NoMerge, NoReturn, NoThrow, NonNull, NotTailCalled,
    OptimizeNone, Pure, Restrict, ReturnsNonNull, ReturnsTwice, SizedBy,
    SizedByOrNull, Uninitialized, Unlikely};

/// These concern the host's symbols, calls and instrumentation, or what runs
/// before and after main.
constexpr Kind kForTheHost[] = {
    AbiTag, AlwaysDestroy, AnyX86NoCallerSavedRegisters, AnyX86NoCfCheck,
    Artificial, BTFDeclTag, CDecl, CodeModel, Common, Constructor, DLLExport,
    DLLImport, Destructor, DisableSanitizerInstrumentation, FastCall,
    FunctionReturnThunks, InitPriority, InternalLinkage, LTOVisibilityPublic,
    LoaderUninitialized, MSABI, NoCommon, NoDebug, NoDestroy,
    NoInstrumentFunction, NoProfileFunction, NoSanitize,
    NoSpeculativeLoadHardening, NoSplitStack, NoStackProtector,
    NoTrivialAutoVarInit, NoUwtable, PatchableFunctionEntry,
    PragmaClangBSSSection, PragmaClangDataSection, PragmaClangRelroSection,
    PragmaClangRodataSection, PragmaClangTextSection, PreserveAll,
    PreserveMost, PreserveNone, RegCall, Retain, Section,
    SpeculativeLoadHardening, StandaloneDebug, StdCall, SysVABI, TLSModel,
    TargetClones, TrivialABI, TypeVisibility, Used, VectorCall, Visibility,
    X86ForceAlignArgPointer, XRayInstrument, XRayLogArgs, ZeroCallUsedRegs};

/// Clang has already applied these to the types and layouts that are read here.
/// (`vector_size` makes a type that is refused.)
constexpr Kind kInTheType[] = {
    AlignNatural, Aligned, EmptyBases, GCCStruct, MSStruct, MaxFieldAlignment,
    Mode, NoRandomizeLayout, NoUniqueAddress, Packed, RandomizeLayout};
// clang-format on

constexpr Kind kModelled[] = {
    // The function is inlined at the end of the variable's block.
    Cleanup,
    // A weak definition is not inlined, nor its initialiser taken as constant;
    // the launch checks an address that is tested for null.
    Weak, WeakImport,
    // The launch checks that two names for one variable are not both used; a
    // function that is only another's second name has no body to inline.
    Alias, WeakRef,
    // Each expression says how it rounds and whether its exceptions are seen.
    StrictFP,
    // Clang picks the variant, so the call that is left means what it says.
    OMPDeclareVariant,
    // A team may read a copy of which it knows the value; see OpenMpImporter.
    OMPThreadPrivateDecl,
    // These only say where code or data may lie.
    OMPAllocateDecl, OMPAssume, OMPCaptureKind, OMPCaptureNoInit,
    OMPDeclareSimdDecl, OMPDeclareTargetDecl, OMPReferencedVar,
    OpenACCRoutineAnnot, OpenACCRoutineDecl};

static bool isListed(const Attr *attribute) {
  return llvm::any_of(
      std::initializer_list<ArrayRef<Kind>>{kForChecking, kForOptimising,
                                            kForTheHost, kInTheType, kModelled},
      [&](ArrayRef<Kind> kinds) {
        return llvm::is_contained(kinds, attribute->getKind());
      });
}

static bool isUnderstood(const Attr *attribute, const Decl *owner) {
  const auto *function = dyn_cast<FunctionDecl>(owner);
  switch (attribute->getKind()) {
  case AsmLabel:
    // The program's own label could turn a function of the library, which is
    // known by its name, into any other.
    return !function || function->hasBody() ||
           owner->getASTContext().getSourceManager().isInSystemHeader(
               attribute->getLocation());
  case Target:
    // Among several bodies, the processor chooses when the program starts.
    return !function->isMultiVersion();
  default:
    return isListed(attribute);
  }
}

const Attr *unmodelledAttributeOf(const Decl *declaration) {
  for (const Attr *attribute : declaration->getMostRecentDecl()->attrs())
    if (!isUnderstood(attribute, declaration))
      return attribute;
  return nullptr;
}

const Attr *unmodelledAttributeOf(const AttributedStmt *statement) {
  const auto *found = llvm::find_if_not(statement->getAttrs(), isListed);
  return found == statement->getAttrs().end() ? nullptr : *found;
}

} // namespace stencil::frontend
