//! The plugin's allocator. An instance makes many small allocations. They come from an arena, by
//! size class, so that most instances never grow their memory, which costs the host two system
//! calls. Once it is used up, the smallest classes go on in slabs from `dlmalloc`, which also takes
//! all else: `talc` is no faster here, and uses more fuel.

#![allow(unsafe_code, reason = "an allocator")]

use core::alloc::{GlobalAlloc, Layout};
use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::ptr;

#[cfg(target_arch = "wasm32")]
pub use dlmalloc::GlobalDlmalloc;

const ARENA_BYTES: usize = 256 << 10;
/// The smallest class, and the alignment of all.
const GRAIN: usize = 16;
/// Powers of two, up to 64 KiB.
const CLASSES: usize = 13;
/// Up to 1 KiB. A larger block would waste too much for good.
const SLAB_CLASSES: usize = 7;
const SLAB_BYTES: usize = 16 << 10;

#[repr(C, align(16))]
pub struct Heap<General> {
    arena: UnsafeCell<MaybeUninit<[u8; ARENA_BYTES]>>,
    used: Cell<usize>,
    /// A freed block starts with the address of the next one of its class.
    free: [Cell<*mut u8>; CLASSES],
    /// Takes what the arena cannot.
    general: General,
}

// SAFETY: a module without atomics has one thread.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
unsafe impl<General> Sync for Heap<General> {}

impl<General> Heap<General> {
    /// # Safety
    ///
    /// It must not move once it has lent a block.
    pub const unsafe fn new(general: General) -> Self {
        Self {
            arena: UnsafeCell::new(MaybeUninit::zeroed()),
            used: Cell::new(0),
            free: [const { Cell::new(ptr::null_mut()) }; CLASSES],
            general,
        }
    }

    fn owns(&self, block: *mut u8, layout: Layout) -> bool {
        is_small(layout) || block.addr().wrapping_sub(self.arena.get().addr()) < ARENA_BYTES
    }
}

impl<General: GlobalAlloc> Heap<General> {
    /// Lends the first block of a new slab, and frees the others.
    #[cold]
    unsafe fn lend_from_slab(&self, class: usize) -> *mut u8 {
        let slab =
            unsafe { (self.general).alloc(Layout::from_size_align_unchecked(SLAB_BYTES, GRAIN)) };
        if !slab.is_null() {
            for start in (0..SLAB_BYTES).step_by(GRAIN << class).skip(1) {
                unsafe { self.release(slab.add(start), class) }
            }
        }
        slab
    }

    unsafe fn release(&self, block: *mut u8, class: usize) {
        let next = self.free[class].replace(block);
        unsafe { block.cast::<*mut u8>().write(next) }
    }
}

/// Such a block is always of the arena or a slab.
fn is_small(layout: Layout) -> bool {
    layout.size() <= GRAIN << (SLAB_CLASSES - 1) && layout.align() <= GRAIN
}

fn class_of(size: usize) -> usize {
    (usize::BITS - ((size - 1) / GRAIN).leading_zeros()) as usize
}

// SAFETY: a block of the arena or a slab is either unused, on one free list or lent out. It is as large as
// its class, and aligned to `GRAIN` because the arena, slabs and every class are.
unsafe impl<General: GlobalAlloc> GlobalAlloc for Heap<General> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = class_of(layout.size());
        if let Some(free) = self.free.get(class).filter(|_| layout.align() <= GRAIN) {
            let (block, start) = (free.get(), self.used.get());
            if !block.is_null() {
                free.set(unsafe { block.cast::<*mut u8>().read() });
                return block;
            }
            if start + (GRAIN << class) <= ARENA_BYTES {
                self.used.set(start + (GRAIN << class));
                return unsafe { self.arena.get().cast::<u8>().add(start) };
            }
            if is_small(layout) {
                return unsafe { self.lend_from_slab(class) };
            }
        }
        unsafe { self.general.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.owns(block, layout) {
            true => unsafe { self.release(block, class_of(layout.size())) },
            false => unsafe { self.general.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let wanted = unsafe { Layout::from_size_align_unchecked(size, layout.align()) };
        if !self.owns(block, layout) && !is_small(wanted) {
            return unsafe { self.general.realloc(block, layout, size) };
        }
        if class_of(size) == class_of(layout.size()) {
            return block;
        }
        unsafe {
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
