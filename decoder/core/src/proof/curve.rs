//! ECDSA, and Bitcoin Cash's Schnorr signatures of 2019, which are not BIP 340's.
//!
//! Both come down to `scalar(digest) * base` being one of two known points. That form serves one
//! digest and a search over many alike.

use alloc::vec::Vec;

use k256::elliptic_curve::PrimeField;
use k256::elliptic_curve::hazmat::FieldArithmetic;
use k256::elliptic_curve::ops::Reduce;
use k256::elliptic_curve::point::{AffineCoordinates, DecompressPoint};
use k256::elliptic_curve::scalar::IsHigh;
use k256::{AffinePoint, FieldBytes, ProjectivePoint, Scalar, Secp256k1};
use sha2::{Digest, Sha256};

use crate::chain::signature::{is_public_key, is_signature};

type FieldElement = <Secp256k1 as FieldArithmetic>::FieldElement;

const DIGITS: usize = 64;

pub struct Signature {
    base: ProjectivePoint,
    targets: [ProjectivePoint; 2],
    /// For Schnorr, what is hashed before the digest: `r` and the compressed key.
    challenge: Option<Sha256>,
}

impl Signature {
    /// With its type byte. `None` for an encoding that nodes refuse.
    pub fn parse(pushed: &[u8], key: &[u8]) -> Option<(Self, u8)> {
        let (&kind, bytes) = pushed
            .split_last()
            .filter(|_| is_signature(pushed) && is_public_key(key))?;
        let key = public_key(key)?;
        let signature = match bytes.as_chunks() {
            ([r, s], []) => Self::schnorr(&(*r).into(), scalar(s)?, &key)?,
            _ => Self::ecdsa(der_scalars(bytes)?, &key)?,
        };
        Some((signature, kind))
    }

    pub fn verify(&self, digest: &[u8; 32]) -> bool {
        self.targets
            .contains(&times(&self.base, &self.scalar(digest)))
    }

    /// A table of the base's multiples makes each digest cost 64 additions.
    pub fn verify_any(&self, mut digests: impl Iterator<Item = [u8; 32]>) -> bool {
        let (mut table, mut unit) = (Vec::new(), self.base);
        for _ in 0..DIGITS {
            let row = multiples(&unit);
            unit += &row[15];
            table.push(row);
        }
        digests.any(|digest| {
            let mut sum = ProjectivePoint::IDENTITY;
            for (digit, row) in digits(&self.scalar(&digest)).zip(table.iter().rev()) {
                sum += &row[digit];
            }
            self.targets.contains(&sum)
        })
    }

    /// `z * G = ±s * R - r * P`. The chance that R's x exceeds the group's order is 2^-128.
    fn ecdsa((r, s): (Scalar, Scalar), key: &AffinePoint) -> Option<Self> {
        let (nonce, key) = (
            times(&point_at(&r.to_bytes(), 0)?.into(), &s),
            times(&key.into(), &r),
        );
        Some(Self {
            base: ProjectivePoint::GENERATOR,
            targets: [nonce - key, -nonce - key],
            challenge: None,
        })
    }

    /// `e * P = s * G - R`, for the R whose y is a square.
    fn schnorr(r: &FieldBytes, s: Scalar, key: &AffinePoint) -> Option<Self> {
        let even = point_at(r, 0)?;
        let is_square = FieldElement::from_bytes(&even.y())
            .into_option()?
            .sqrt()
            .is_some();
        let nonce = ProjectivePoint::from(if is_square.into() { even } else { -even });
        let prefix = [2 + key.y_is_odd().unwrap_u8()];
        Some(Self {
            base: key.into(),
            targets: [times(&ProjectivePoint::GENERATOR, &s) - nonce; 2],
            challenge: Some(
                Sha256::new()
                    .chain_update(r)
                    .chain_update(prefix)
                    .chain_update(key.x()),
            ),
        })
    }

    fn scalar(&self, digest: &[u8; 32]) -> Scalar {
        let bytes: FieldBytes = match &self.challenge {
            Some(start) => start.clone().chain_update(digest).finalize(),
            None => (*digest).into(),
        };
        Scalar::reduce(&bytes)
    }
}

/// Each encoding of each key for which an ECDSA signature, with its type byte, signs `digest`.
pub fn recover(pushed: &[u8], digest: &[u8; 32]) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
    let (_, bytes) = pushed
        .split_last()
        .filter(|(_, it)| is_signature(pushed) && it.len() != 64)?;
    let (r, s) = der_scalars(bytes)?;
    let inverse = r.invert().into_option()?;
    let nonce = ProjectivePoint::from(point_at(&r.to_bytes(), 0)?) * (s * inverse);
    let offset =
        ProjectivePoint::GENERATOR * (Scalar::reduce(&FieldBytes::from(*digest)) * inverse);
    Some(
        [nonce - offset, -nonce - offset]
            .into_iter()
            .flat_map(|key| {
                let key = key.to_affine();
                let compressed = [&[2 + key.y_is_odd().unwrap_u8()], &key.x()[..]].concat();
                [compressed, [&[4], &key.x()[..], &key.y()[..]].concat()]
            }),
    )
}

/// `r` and `s`, unless nodes refuse them.
fn der_scalars(bytes: &[u8]) -> Option<(Scalar, Scalar)> {
    let (r, s) = bytes
        .get(4..)?
        .split_at_checked(usize::from(*bytes.get(3)?))?;
    let (r, s) = (scalar(r)?, scalar(s.get(2..)?)?);
    bool::from(!(r.is_zero() | s.is_zero() | s.is_high())).then_some((r, s))
}

/// The library's own product is 4 KB more to download, and nothing here is secret.
fn times(point: &ProjectivePoint, factor: &Scalar) -> ProjectivePoint {
    let (row, mut sum) = (multiples(point), ProjectivePoint::IDENTITY);
    for digit in digits(factor) {
        (0..4).for_each(|_| sum.double_in_place());
        sum += &row[digit];
    }
    sum
}

fn multiples(point: &ProjectivePoint) -> [ProjectivePoint; 16] {
    let mut row = [ProjectivePoint::IDENTITY; 16];
    (1..16).for_each(|at| row[at] = row[at - 1] + point);
    row
}

/// In base 16, the highest first.
fn digits(scalar: &Scalar) -> impl Iterator<Item = usize> + use<> {
    let bytes = scalar.to_bytes();
    (0..DIGITS).map(move |at| usize::from(bytes[at / 2] >> (4 - at % 2 * 4) & 15))
}

fn public_key(bytes: &[u8]) -> Option<AffinePoint> {
    match bytes[1..].as_chunks::<32>().0 {
        [x] => point_at(x.into(), bytes[0] & 1),
        [x, y] => AffinePoint::from_coordinates(x.into(), y.into()).into(),
        _ => None,
    }
}

fn point_at(x: &FieldBytes, y_parity: u8) -> Option<AffinePoint> {
    AffinePoint::decompress(x, y_parity.into()).into()
}

/// From big-endian bytes of any length. `None` from the group's order up.
fn scalar(bytes: &[u8]) -> Option<Scalar> {
    let bytes = bytes.strip_prefix(&[0]).unwrap_or(bytes);
    let mut padded = FieldBytes::default();
    padded[32_usize.checked_sub(bytes.len())?..].copy_from_slice(bytes);
    Scalar::from_repr(padded).into()
}
