#![allow(unsafe_code, reason = "it tests an allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::slice;

use memo_plugin::heap::Heap;

#[test]
fn blocks_are_aligned_and_keep_their_bytes_in_the_arena_and_beyond_it() {
    let (heap, mut rng) = (unsafe { Heap::new(System) }, fastrand::Rng::with_seed(1));
    let mut lent: Vec<(*mut u8, Layout, u8)> = Vec::new();
    for step in 0..20_000 {
        let largest = 1 << rng.u32(1..18);
        let (size, fill) = (rng.usize(1..=largest), rng.u8(..));
        let taken = (lent.len() > step % 200).then(|| lent.swap_remove(rng.usize(..lent.len())));
        unsafe {
            let (block, layout) = match taken {
                None => {
                    let layout = Layout::from_size_align(size, 1 << rng.u32(..7)).unwrap();
                    (heap.alloc(layout), layout)
                }
                Some((block, layout, old)) => {
                    let holds = |block, size| slice::from_raw_parts(block, size) == vec![old; size];
                    assert!(holds(block, layout.size()), "step {step}");
                    if rng.bool() {
                        heap.dealloc(block, layout);
                        continue;
                    }
                    let moved = heap.realloc(block, layout, size);
                    assert!(holds(moved, size.min(layout.size())), "step {step}");
                    (
                        moved,
                        Layout::from_size_align(size, layout.align()).unwrap(),
                    )
                }
            };
            assert_eq!(block.addr() % layout.align(), 0);
            block.write_bytes(fill, size);
            lent.push((block, layout, fill));
        }
    }
}
