//! Tells the public internet from this machine and its networks. `IpAddr::is_global` is not stable yet.

use std::net::IpAddr;

pub fn is_routable(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(it) => {
            let is_reserved = matches!(
                it.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(is_reserved
                || it.is_private()
                || it.is_loopback()
                || it.is_link_local()
                || it.is_documentation())
        }
        // Global unicast, but for documentation and the ranges that wrap an IPv4 address.
        IpAddr::V6(it) => match it.segments() {
            [0x2001, ..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}
