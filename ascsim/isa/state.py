"""What a running core and its launch look like in memory."""

from enum import IntEnum
from typing import Annotated

from ascsim.native.structs import NativeStruct, Words
from ascsim.soc.units import CROSS_CORE_FLAGS, CROSS_CORE_IDS, EVENT_IDS, MAX_BUFFERS, MUTEXES, HardEvent, Hardware

MEMORIES = int(Hardware.MAX)
EVENTS = int(HardEvent.MAX)
MAX_ARGUMENTS = 32
MAX_EFFECTS = 64
MAX_REPORTS = 32
MAX_OBSERVERS = 2
CROSS_CORE_MODES = 3
CROSS_CORE_SLOTS = (CROSS_CORE_MODES + 1) * CROSS_CORE_IDS + CROSS_CORE_FLAGS
"""A mode and one of its flags have the slot `mode * CROSS_CORE_IDS + flag`."""
GUARDS = 4
MAX_POOLS = 32
MAX_POOLED = 128
"""The `buf_id_size`s of all pools that exist at once. Their entries in `Core.buffers` follow the pipe's."""
MAIL_WORDS = 48
POISON = 0xFF
"""What fresh memory holds: NaN in every float type, and -1 in every signed one."""
SCRATCH = 1 << 20
"""Bytes of host memory at `Core.scratch`, which an instruction may use while it runs."""
SPARSE_INDICES = 1 << 14
"""Bytes that follow the scratch area, and hold the indices that go with a sparse matrix in L0B, or MX's scales."""
LOTS = 64
"""For `ascsim.isa.loans`, the tensors in every 64th window of GM are one *lot*, so that a word has a bit for each."""
UNIT_FLAGS = 256
"""One for each fractal of the largest L0C."""


class Status(IntEnum):
    """Why a core stopped running."""

    OK = 0
    """It has not; or, when the kernel returns, the block has finished."""
    PAUSED = 1
    """It used up its turn."""
    WAITING = 2
    """Its instruction will be issued again when `wait_address` no longer holds `wait_seen`."""
    FAULTED = 3


class Register(IntEnum):
    """The entries of `Core.registers`, which the kernel can read back."""

    STORE_ATOMIC = 0
    SYSTEM_WORKSPACE = 1
    SPILL_BUFFER = 2
    SATURATING = 3
    CONTROL = 4
    """Ascend 950: the bits of the control register that differ from `soc.control.AT_START`."""


class Happening(IntEnum):
    """The kinds of `Effect`. Those that are not accesses keep their details in `operand`, `length` and `count`."""

    READ = 1
    WRITE = 2
    UPDATE = 3
    """Reads and then writes."""
    SET = 8
    """Event, id."""
    WAIT = 9
    """Event, id."""
    BARRIER = 10
    """Pipe."""
    CROSS_SET = 11
    """Id, mode, how many such sets this core made before. Seen before any other core can act on it."""
    CROSS_WAIT = 12
    """Id, how many such waits this core made before."""
    ALLOCATE = 13
    """A queue's buffer, as an operand, and its length."""
    FREE = 14
    """The same."""
    CACHE_FLUSH = 30
    """The scalar unit writes back and forgets a line of GM: an operand in that line, and 1 if it is every line."""
    ENTER = 15
    LEAVE = 16
    UNIT_FLAG = 17
    """2 or 3. Comes before an access to L0C by Mmad or Fixpipe, which waits, fractal by fractal, for the last access
    by the other of the two that had the value 3. So these two need no M_FIX or FIX_M flag between them."""
    CUBE_WRITE = 40
    """A vector core writes into the L1 of its block's cube core. The fields are those of an access."""
    MUTEX = 26
    """Id, and 1 if the instruction's pipe unlocks it; 0 if it waits for another pipe's last unlock."""
    SIGNAL = 41
    """A word in GM, as an operand, and its new value. All pipes have finished, and no other core has seen it yet."""
    SIGNAL_SEEN = 42
    """The same. The core has waited for that word to have this value, or in a barrier a later one."""
    MAIL_SENT = 24
    """A mailbox, as its vector core's index. Sent once the instruction's pipe has finished, like a CROSS_SET, but to
    one core; and seen before that core can act on it. On each mailbox, MAIL_SENT and MAIL_TAKEN strictly alternate."""
    MAIL_TAKEN = 25
    """The same. The core has waited for that mailbox's last MAIL_SENT, as in a CROSS_WAIT."""
    THREAD_WORK = 50
    """The operations that threads have done, each counted once for its whole warp."""


class Effect(NativeStruct):
    """One thing that an instruction did, for observers.

    An access covers `length` bytes from `operand`, `count` times at `stride`, and all that `count2` times at `stride2`.
    """

    kind: int
    operand: int
    length: int
    count: int
    stride: int
    count2: int
    stride2: int


class Report(NativeStruct):
    """A finding before the host has put it into words."""

    kind: int
    site: int
    block: int
    asked_at: int
    thread: int
    """The core's `asked_at` and `thread`."""
    values: Annotated[Words, 6]


class Region(NativeStruct):
    """A host tensor's place in global memory."""

    device: int
    host: int
    size: int
    writable: int
    """`size`, or -1 if the tensor is read-only."""


class Buffer(NativeStruct):
    """One buffer of a queue or TBuf. The queue's own fields are those of its first buffer."""

    operand: int
    length: int
    site: int
    state: int
    taken_at: int
    """Where it was last allocated or freed; -1 if never, as for a TBuf."""
    first: int
    pending_event: int
    pending_id: int
    """The flag that was set when the buffer was last enqueued or freed, and not yet waited for; or -1."""
    ready_id: int
    free_id: int
    """The ids that a buffer keeps for good in a queue of depth 0. Otherwise they are -1, and it takes any free one."""
    in_line: int
    """Entry i of a queue's first-in, first-out ring is stored in its i-th buffer."""
    count: int
    depth: int
    head: int
    queued: int
    next: int
    ready_event: int
    free_event: int
    last: int
    """Which of the queue's buffers was allocated last."""
    tag: int


class Pool(NativeStruct):
    """A range of one memory that a `TBufPool` hands out, with entries in `Core.buffers` of its own."""

    maker: int
    """Stands for the place in a Python kernel that made it. 0 for a C++ object, and -1 once that is destroyed."""
    start: int
    length: int
    used: int
    has_moved: int
    """Set when a reset has taken `start` back to 0."""
    first: int
    entries: int
    entries_used: int


class Guard(NativeStruct):
    """Bytes of UB that some kinds of access must not touch."""

    start: int
    end: int
    forbidden: int
    """Two bits, for reads and writes, each for the scalar unit, the Vector unit and copies."""
    site: int


class Lanes(NativeStruct):
    """The lanes that the running vector instruction works on, once its mask and the mask mode are resolved."""

    width: int
    """Lanes in a repeat."""
    repeats: int
    """In counter mode and for a count, as many as the elements need."""
    low: int
    high: int
    """A bit for each lane that a repeat works on."""
    tail: int
    """If not 0, the last repeat works on this many first lanes instead."""


class FeatureMap(NativeStruct):
    """The image that a 3D load unfolds, and the padding on each of its sides."""

    height: int
    width: int
    left: int
    right: int
    top: int
    bottom: int


class Launch(NativeStruct):
    """What all the cores of a launch share."""

    pad_to = 4096

    cores: int
    """The address of the first `Core`. A block's cube core comes first, then its vector cores."""
    core_count: int
    cores_per_block: int
    blocks: int
    blocks_at_once: int
    arguments: int
    table: int
    """The routines and constants that the compiled kernel refers to."""
    kernel: int
    frames: int
    frame_bytes: int
    regions: Region
    region_count: int
    arch: int
    event_ids: int
    memory_sizes: Annotated[Words, MEMORIES]
    watches: int
    """The checker's state for the first core."""
    observers: Annotated[Words, MAX_OBSERVERS]
    """Routines that take the core after each instruction. Entries may be 0."""
    thread_observer: int
    """The checker's routine for what single threads do (`ascsim.isa.threads.observed`)."""
    lock: int
    stop: int
    faulted: int
    epoch: int
    """Counts the turns in which a core did something that another could see."""
    cursor: int
    fuel: int
    """Loop iterations in a turn."""
    grace: int
    """Turns that each core may have had before another's fault stops it."""
    wants_host: int
    """Set when a core waits for something that the host's Python side must do."""
    spare_arenas: Annotated[Words, 2]
    cross_core_lock: int
    gm_lock: int
    """Held during an atomic copy. It is one for all tensors, since they may overlap."""
    pacer: int
    """0, or a routine `(launch, core)` that is called when a turn ends, and may set `Core.held`. When no core can go
    on, it is called with 0 for the core, and gives 1 if it has let one go."""
    model: int
    """The cycle model's state."""
    dry: int
    """Observed instructions declare their accesses and then move no data. The model's calibration runs so."""
    debug: int
    """The debug buffers, while a kernel that prints is running."""
    ordered: int
    """Set if atomic copies wait for the `token`, which is 0 or a core's address (`ascsim.isa.ordering`)."""
    token: int
    round_epoch: int
    """The `epoch` when an ordered launch's cores last all stood still."""
    deferrals: int
    """How often in a row the resting cores have then gone on before the claims."""
    ask_host: int
    """A function of no arguments that may set `stop`. Only the launching thread calls it."""
    asked_host_at: int
    lending: int
    """Set while copies into L1 may be put off (`ascsim.isa.loans`)."""
    loan_lock: int
    lots_lent: int
    lots_written: int
    lenders: Annotated[Words, LOTS]
    """For each lot, one more than a window that may be lent."""


class Core(NativeStruct):
    """One physical core. It runs its blocks one after another."""

    pad_to = 16384  # also keeps the cores that different threads run out of each other's cache lines

    status: int
    fuel: int
    """Loop iterations left in this turn."""
    site: int
    """The running instruction's index into the program's sites."""
    pipe: int
    observed: int
    frame: int
    launch: Launch
    regions: Region
    region_count: int

    index: int
    kind: int
    block: int
    sub_block: int
    block_idx: int
    """What `get_block_idx` gives."""

    base: Annotated[Words, MEMORIES]
    size: Annotated[Words, MEMORIES]
    misaligned: Annotated[Words, MEMORIES]
    """The address bits that must be clear."""
    written: Annotated[Words, MEMORIES]
    """Where the written part of each memory ends: so much must be poisoned for the next block."""
    arena: int
    furnished: int
    """1 more than the last block for which the memories have been made ready."""
    visited: int
    """Set when another core of its block writes into its L1 or UB, or a loan is called in: `written` counts neither."""
    loans: int
    on_loan: int
    """A bit for each memory that may have fractals on loan."""
    loan_lock: int
    lots_unwritten: int
    """The lots that it has not yet told the launch of a write to."""
    scratch: int
    thread_room: int
    """The address of three words of its arena: a group of threads, the allocation that holds it, and its bytes."""
    thread: int
    """While a thread runs, one more than its index in its block; otherwise 0."""

    toil: int
    """Bytes of work until it next looks whether the launch must stop (`ascsim.isa.stopping`)."""
    on_host: int
    """Set while the launching thread runs it."""
    claim: int
    looped: int
    """In an ordered launch, the loop iterations that it has been given since it was last admitted or woken."""
    phase: int
    turns: int
    shared_writes: int
    """Set by whatever another core could see: a write to GM, or a cross-core flag."""
    scalar_reads: int
    polling: int
    feed: int
    rules: int
    """The cycle model's queue for this core, and its table of sites."""
    held: int
    """Set while the launch's pacer keeps it from running."""
    work: int
    """While observed: one more than the scalar operations between the last instruction and the running one."""
    loop_work: int
    """Counts the scalar operations that loops do after the last instruction of each pass."""
    spin: Annotated[Words, 5]
    wait_address: int
    wait_seen: int
    wait_reason: Annotated[list[Report], 1]
    """What to report if the wait never ends; kind 0 is a wait for the host or the token, which always ends."""

    staged: Annotated[list[Effect], 1]
    """A write to GM, or a cube core's to UB, that lies in `stage` until the instruction retires."""
    stage: int
    stage_bytes: int
    preview: int
    """0, or the routine `(core, source)` of an observer that must see each access to GM before it happens, even within
    an instruction. For a read, `source` is the host address of its bytes, and the routine gives the one to use."""
    retiring: int
    """Set while observers are given the last part of an instruction, which has then done its work."""
    effect_count: int
    effects: Annotated[list[Effect], MAX_EFFECTS]
    arguments: Annotated[Words, MAX_ARGUMENTS]
    """The running instruction's arguments, while it is observed."""
    report_count: int
    reports: Annotated[list[Report], MAX_REPORTS + 1]

    cross_sets: Annotated[Words, CROSS_CORE_SLOTS]
    cross_waits: Annotated[Words, CROSS_CORE_FLAGS]
    cross_counters: Annotated[Words, CROSS_CORE_FLAGS]
    doorbell: int
    """Counts what a cube core's vector cores have done to their mailboxes (`ascsim.isa.mailbox`)."""
    mail_state: int
    mail_closed: int
    """One more than the last block that has closed this vector core's mailbox."""
    mail_site: int
    mail: Annotated[Words, MAIL_WORDS]
    flag_sites: Annotated[Words, EVENTS * EVENT_IDS]
    lanes: Annotated[list[Lanes], 1]
    pools: Annotated[list[Pool], MAX_POOLS]
    buffers: Annotated[list[Buffer], MAX_BUFFERS + MAX_POOLED]

    # From here on, the fields are zeroed when a block starts.
    flags: Annotated[Words, EVENTS * EVENT_IDS]
    flags_set: int
    asked_at: int
    """While a cube core serves a request, one more than the site that posted it; otherwise 0."""
    events_taken: Annotated[Words, EVENTS]
    buffer_count: int
    pool_count: int
    pooled_count: int
    reserved: Annotated[Words, MEMORIES]
    """How much of each memory the pipe has handed out."""
    kept: int
    """How much of UB stays reserved when the pipe is reset."""
    tscm_bytes: int
    """How much of the top of L1 the pipe has handed out."""
    pipe_is_open: int
    guards: Annotated[list[Guard], GUARDS]
    guarded: int
    registers: Annotated[Words, len(Register)]
    saturator: int
    """While float16 saturates on Ascend 950, the routine that stands in for an element-wise instruction's loop."""
    unsaturated: Annotated[Words, 2]
    """That loop, and its scalar."""
    saturated_at: int
    """One more than the site of the last instruction that heeded the saturation mode."""
    atomic: int
    """0, or the routine `(dst, src, bytes)` that combines what is copied to GM with what is there."""
    atomic_op: int
    atomic_site: int
    pad_bits: int
    pad_kind: int
    """0 until `set_pad_value` is called."""
    pad_site: int
    unit_flags: Annotated[Words, UNIT_FLAGS // 8]
    """A byte each."""
    unit_flag_site: int
    hf32: int
    """0, or the routine `(address, bytes, hf32_ties_down)` that rounds Mmad's float32 inputs."""
    hf32_ties_down: int
    mmad_by_rows: int
    pre_quant: int
    """Fixpipe's scalar quantisation parameter."""
    quant_table: int
    """Where in the Fixpipe buffer its parameters for each column start."""
    result_matrices: Annotated[Words, 3]
    """For its row-major output: the matrices after the first, and their strides in the source and the destination."""
    sparse_loaded: int
    scales_loaded: Annotated[Words, 2]
    visitor: int
    """0, or the routine `(core, effect)` that lands what this cube core has staged for a vector core's UB."""
    host_of_visit: int
    """That core's `sub_block`."""
    mutexes: Annotated[Words, MUTEXES]
    """One more than the pipe that last locked each."""
    locked_at: Annotated[Words, MUTEXES]
    """One more than the site of that lock, until it is unlocked."""
    mutexes_taken: int
    feature_maps: Annotated[list[FeatureMap], 2]
    load_padding: int
    load_boundary: int
    load_repeat: Annotated[Words, 5]
    """The repeats after the first, their stride, their direction, the destination's stride, and 1 if that is only for
    the loads that do not work out their own."""
    mask_low: int
    mask_high: int
    counter_mode: int
    mask_site: int
    """1 + the site of the `set_vector_mask` whose mask is in force, or 0; negated, of a call that left it behind."""
    counter_site: int
    kept_count: int
    """How many elements the last `gather_mask` kept."""
    merged: Annotated[Words, 4]
    """How many records the last `mrg_sort` took from each list."""
    last_sum: int
    last_extreme: int
    """The registers of the reductions: a value's bits, and for an extreme its index above bit 32."""
    compare_mask: Annotated[Words, 2]
    deq_scale: int
    deq_form: int
    """Which form of `set_deq_scale` filled `deq_scale`."""


BLOCK_STATE = Core.layout["flags"][0]
"""The offset in `Core` of the fields that each block starts afresh."""
