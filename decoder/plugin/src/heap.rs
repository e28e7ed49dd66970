//! The plugin's allocator. An instance lives for one block or request, and makes many small
//! allocations. They come from an arena, by size class, so that most instances never grow their
//! memory, which costs the host two system calls. Larger ones go to `dlmalloc`, since `talc` is no
//! faster here and uses more fuel.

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

    fn owns(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.arena.get().addr()) < ARENA_BYTES
    }
}

fn class_of(size: usize) -> usize {
    (usize::BITS - ((size - 1) / GRAIN).leading_zeros()) as usize
}

// SAFETY: a block of the arena is either unused, on one free list or lent out. It is as large as
// its class, and aligned to `GRAIN` because the arena and every class are.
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
        }
        unsafe { self.general.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !self.owns(block) {
            return unsafe { self.general.dealloc(block, layout) };
        }
        let next = self.free[class_of(layout.size())].replace(block);
        unsafe { block.cast::<*mut u8>().write(next) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !self.owns(block) {
            return unsafe { self.general.realloc(block, layout, size) };
        }
        if class_of(size) == class_of(layout.size()) {
            return block;
        }
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
