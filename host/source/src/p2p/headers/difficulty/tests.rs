use std::path::PathBuf;
use std::{env, fs};

use bitcoin::block::Header;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, CompactTarget, Target, consensus};
use memo_primitives::BlockId;
use memo_testkit::MainnetBlock;

use super::*;

fn entry(time: u32, bits: u32) -> Entry {
    Entry {
        hash: BlockHash::all_zeros(),
        time,
        bits,
    }
}

fn named(name: &str) -> &'static Network {
    Network::named(name).unwrap()
}

/// Other projects' data, which is not in this repository.
fn public_data(variable: &str) -> Option<PathBuf> {
    let path = env::var_os(variable).map(PathBuf::from);
    if path.is_none() {
        memo_testkit::skip(&format!("set {variable}, as docs/without-a-node.md says"));
    }
    path
}

#[test]
fn work_and_compact_agree_with_the_bitcoin_crate() {
    let mut random = fastrand::Rng::with_seed(1);
    for mantissa in (0..2000)
        .map(|_| random.u32(0x8000..0x80_0000))
        .chain([0x8000, 0x1_0000, 0x40_0000])
    {
        for size in 20..=28 {
            let bits = size << 24 | mantissa;
            let expected = Target::from_compact(CompactTarget::from_consensus(bits))
                .to_work()
                .to_be_bytes();
            assert_eq!(
                (work(bits).to_be_bytes(), compact(&target(bits))),
                (*expected.last_chunk().unwrap(), bits)
            );
        }
    }
    assert_eq!([work(REGTEST), work(EASIEST)], [2, 0x1_0001_0001]);
}

#[test]
fn real_mainnet_headers_pass_and_fail_with_another_time_before_them() {
    let Some(blocks) = MainnetBlock::all() else {
        return;
    };
    let mut checked = 0;
    for (parent, child) in blocks
        .iter()
        .flat_map(|a| blocks.iter().map(move |b| (a, b)))
    {
        let (before, header) = (parent.block.header(), child.block.header());
        if header.prev_blockhash == parent.block.hash() {
            let block = BlockId {
                height: child.height,
                hash: child.block.hash(),
            };
            let check = |time| {
                let known = Entry {
                    hash: parent.block.hash(),
                    time,
                    bits: before.bits.to_consensus(),
                };
                Entry::checked(named("mainnet"), header, block, |it| {
                    (it == parent.height).then_some(known)
                })
                .err()
            };
            assert_eq!(check(before.time), None);
            assert!(
                check(before.time + 60)
                    .unwrap()
                    .contains("wrong difficulty")
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 6);
}

#[test]
fn asert_doubles_in_a_half_life_and_stays_within_its_limits() {
    let anchor = Anchor {
        height: 1,
        bits: 0x1802_aee8,
        parent_time: 1_000_000_000,
    };
    let half_life = 172_800;
    let late_by = |seconds| asert(&anchor, half_life, 9, anchor.parent_time + 6000 + seconds);
    let lateness = [0, half_life, -half_life, 100 * half_life, -1000 * half_life];
    assert_eq!(
        lateness.map(late_by),
        [0x1802_aee8, 0x1805_5dd0, 0x1801_5774, EASIEST, 0x0101_0000]
    );
}

#[test]
fn only_a_testnet_has_an_easy_block_after_twenty_minutes() {
    let bits = |name, height, time: u32, gap: u32| {
        required_bits(named(name), height, time + gap, |_| {
            Some(entry(time, 0x1c00_ffff))
        })
    };
    assert_ne!(bits("chipnet", 17_000, 1_605_451_779, 1200), Some(EASIEST));
    assert_eq!(bits("chipnet", 17_000, 1_605_451_779, 1201), Some(EASIEST));
    assert_eq!(
        bits("mainnet", 661_648, 1_605_448_444, 1201),
        Some(0x1804_dafe)
    );
    assert_eq!(bits("mainnet", 504_031, 1_510_000_000, 600), None);
}

/// The expected bits are those that Bitcoin Cash Node gives for the same times.
#[test]
fn cw144_follows_slow_fast_and_wild_times() {
    let mut chain = Vec::from_iter((0..200).map(|it| entry(600 * it, 0x1c0f_ffff)));
    let next = |chain: &[Entry]| {
        cw144(chain.len() as u32 - 1, |it| chain.get(it as usize).copied()).unwrap()
    };
    for (blocks, gap, expected) in [
        (10, 600, None),
        (1, 6000, None),
        (1, -4800, None),
        (20, 600, None),
        (11, 550, Some(0x1c0f_e7b1)),
        (20, 10, Some(0x1c0d_b19f)),
        (1, 6000, Some(0x1c0d_9222)),
        (93, 6000, Some(0x1c2f_13b9)),
        (1, 6000, Some(0x1c2e_e9bf)),
        (192, 6000, Some(EASIEST)),
    ] {
        for _ in 0..blocks {
            chain.push(entry(
                chain[chain.len() - 1].time.strict_add_signed(gap),
                next(&chain),
            ));
        }
        assert_eq!(next(&chain), expected.unwrap_or(0x1c0f_ffff));
    }
}

#[test]
fn asert_gives_the_specifications_vectors() {
    let Some(folder) = public_data("ASERT_VECTORS") else {
        return;
    };
    let mut checked = 0;
    for run in 1..=12 {
        let text = fs::read_to_string(folder.join(format!("run{run:02}"))).unwrap();
        let number = |word: &str| {
            word.strip_prefix("0x")
                .map_or_else(|| word.parse(), |it| u64::from_str_radix(it, 16))
                .unwrap()
        };
        let [height, time, bits] = [1, 2, 3]
            .map(|line| number(text.lines().nth(line).unwrap().rsplit(' ').next().unwrap()));
        let anchor = Anchor {
            height: 0,
            bits: bits as u32,
            parent_time: time as i64,
        };
        for line in text
            .lines()
            .filter(|it| !it.starts_with('#') && !it.is_empty())
        {
            let row = Vec::from_iter(line.split(' ').map(number));
            assert_eq!(
                u64::from(asert(
                    &anchor,
                    172_800,
                    (row[1] - height) as i64,
                    row[2] as i64
                )),
                row[3],
                "run {run}: {line}"
            );
            checked += 1;
        }
    }
    assert!(checked > 10_000);
}

#[test]
fn cw144_gives_the_bits_of_real_headers() {
    let Some(file) = public_data("CW144_HEADERS") else {
        return;
    };
    let headers = Vec::from_iter(
        fs::read(file)
            .unwrap()
            .chunks(Header::SIZE)
            .map(|it| consensus::deserialize::<Header>(it).unwrap()),
    );
    let at = |place: u32| {
        headers
            .get(place as usize)
            .map(|it| entry(it.time, it.bits.to_consensus()))
    };
    assert!(headers.len() > 200);
    for place in 147..headers.len() as u32 {
        assert_eq!(
            cw144(place - 1, at),
            at(place).map(|it| it.bits),
            "header {place}"
        );
    }
}
