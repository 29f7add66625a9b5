//! Holds our encryption and kernels to stock fhe.rs.

use fhe_math::zq::Modulus;
use omr_ring::{
    DecodeError, Xof,
    bfv::{Parameters, SecretKey},
    kernel::{Isa, Limb, Term},
    oracle::Oracle,
    slots::{SlotCodec, rotation_exponent},
};
use zeroize::Zeroizing;

const N: usize = 4096;
const PRIME: u32 = 0x3fff_4001;
const PARAMETERS: Parameters = Parameters {
    degree: N,
    plaintext: 65537,
    primes: &[PRIME, 0x3ffe_e001],
    error_variance: 10,
    reply_bits: [20, 26],
};

fn encrypted(parameters: Parameters) -> (SecretKey, Vec<u64>, Vec<u8>) {
    let mut random = Xof::new("test", &[]);
    let secret = SecretKey::generate(parameters, &mut random);
    let message: Vec<u64> = random.uniform(65537, N).into_iter().map(u64::from).collect();
    let mut encryptor = secret.encryptor(&mut random);
    encryptor.push_plaintext(&message.iter().map(|&m| m as i64).collect::<Vec<_>>());
    let bytes = encryptor.finish();
    (secret, message, bytes)
}

#[test]
fn fhe_decrypts_our_ciphertexts() {
    let (secret, message, bytes) = encrypted(PARAMETERS);
    let oracle = Oracle::new(PARAMETERS, &secret);
    let ciphertext = oracle.ciphertext(&PARAMETERS.expand(&bytes, 1).unwrap()[0]);
    assert_eq!(oracle.decrypt(&ciphertext), message);
}

#[test]
fn rounded_replies_decrypt() {
    let parameters = Parameters { primes: &[PRIME], ..PARAMETERS };
    let (secret, message, bytes) = encrypted(parameters);
    let limb = Limb::new(PRIME, N, Isa::detect());
    let mut reply = Vec::new();
    for (polynomial, bits) in
        parameters.expand(&bytes, 1).unwrap()[0].iter().zip(parameters.reply_bits)
    {
        limb.round(polynomial, bits, &mut reply);
    }
    assert_eq!(*secret.decrypt(&reply), message);
    assert!(secret.noise_margin(&reply) > 2.0);
}

#[test]
fn malformed_ciphertexts_are_refused() {
    let (_, _, mut bytes) = encrypted(PARAMETERS);
    assert!(matches!(PARAMETERS.expand(&bytes, 2), Err(DecodeError::Length { .. })));
    bytes[32..36].fill(0xff);
    assert_eq!(PARAMETERS.expand(&bytes, 1), Err(DecodeError::Coefficient));
}

#[test]
fn both_builds_of_the_sum_match_fhe_at_the_edge_of_overflow() {
    let modulus = Modulus::new(PRIME.into()).unwrap();
    let mut random = Xof::new("test", &[]);
    let polynomials: Vec<Vec<u32>> = (0..3 * 40)
        .map(|_| {
            let mut polynomial = random.uniform(PRIME, N);
            polynomial[..8].fill(PRIME - 1);
            polynomial
        })
        .collect();
    let terms: Vec<Term> =
        polynomials.chunks(3).map(|p| Term { factor: &p[0], ciphertext: [&p[1], &p[2]] }).collect();
    let expected = [0, 1].map(|half| {
        let product = |term: &Term, i: usize| {
            modulus.mul(term.factor[i].into(), term.ciphertext[half][i].into())
        };
        let sum = |i| {
            terms.iter().fold(u64::from(PRIME - 1), |sum, term| modulus.add(sum, product(term, i)))
        };
        (0..N).map(|i| sum(i) as u32).collect::<Vec<_>>()
    });
    for isa in [Isa::PORTABLE, Isa::detect()] {
        let [mut c0, mut c1] = [vec![PRIME - 1; N], vec![PRIME - 1; N]];
        Limb::new(PRIME, N, isa).accumulate([&mut c0, &mut c1], &terms);
        assert_eq!([c0, c1], expected);
    }
}

#[test]
fn both_builds_of_the_linear_combination_match_fhe_at_the_edge_of_overflow() {
    let (modulus, largest) = (Modulus::new(PRIME.into()).unwrap(), (1 << 30) - 1);
    let mut random = Xof::new("test", &[]);
    let polynomials: Vec<Vec<u32>> =
        (0..40).map(|_| [vec![largest; 8], random.uniform(largest, N - 8)].concat()).collect();
    for scalar in [largest, 12_345] {
        let terms: Vec<(u32, &[u32])> = polynomials.iter().map(|p| (scalar, &p[..])).collect();
        let sum =
            |i: usize| polynomials.iter().map(|p| u128::from(p[i]) * u128::from(scalar)).sum();
        let expected: Vec<u32> = (0..N).map(|i| modulus.reduce_u128(sum(i)) as u32).collect();
        for isa in [Isa::PORTABLE, Isa::detect()] {
            assert_eq!(Limb::new(PRIME, N, isa).combine(&terms), expected);
        }
    }
}

#[test]
fn substitution_rotates_both_halves_of_the_slots() {
    let codec = SlotCodec::new(N, 65537);
    let slots: Vec<u64> = (0..N as u64).collect();
    let coefficients: Vec<u32> = codec.encode(&slots).iter().map(|&x| x as u32).collect();

    let limb = Limb::new(65537, N, Isa::detect());
    let mut transform = coefficients;
    limb.forward(&mut transform);
    assert!(
        limb.slot_order()
            .iter()
            .map(|&i| u64::from(transform[i as usize]))
            .eq(slots.iter().copied())
    );

    let sources = limb.substitution(rotation_exponent(N, 5));
    let mut rotated: Vec<u32> = sources.iter().map(|&i| transform[i as usize]).collect();
    limb.backward(&mut rotated);
    let mut expected = slots;
    expected.chunks_mut(N / 2).for_each(|half| half.rotate_left(5));
    assert_eq!(
        *codec.decode(Zeroizing::new(rotated.into_iter().map(u64::from).collect())),
        expected
    );
}
