use omr_ring::{Xof, slots::power};

use crate::{
    Error, Key, OFFER_BYTES, Output, STEPS, client, preprocessing_bytes,
    psi::Filter,
    server,
    spring::{self, BCH_GENERATOR, N},
};

fn random() -> Xof {
    Xof::new("test", &[])
}

/// The outputs, and the size of each message.
fn obliviously(key: &Key, inputs: &[Vec<u8>], random: &mut Xof) -> (Vec<Output>, [usize; 8]) {
    let (offer, m0) = server::Offer::new(random);
    let (client, m1) = client::Material::new(&m0, inputs.len(), random).unwrap();
    let server = offer.accept(inputs.len(), &m1).unwrap();
    let (client, m2) = client.start(inputs);
    let (server, m3) = server.subset_sum(key, &m2).unwrap();
    let (client, m4) = client.respond(&m3).unwrap();
    let (server, m5) = server.respond(&m4).unwrap();
    let (client, m6) = client.respond(&m5).unwrap();
    let m7 = server.respond(&m6, random).unwrap();
    (client.finish(&m7).unwrap(), [m0, m1, m2, m3, m4, m5, m6, m7].map(|message| message.len()))
}

#[test]
fn the_oblivious_result_equals_the_direct_prf_on_10000_random_inputs() {
    let (mut random, mut distinct) = (random(), std::collections::BTreeSet::new());
    for _ in 0..40 {
        let key = Key::from_seed(&random.array());
        let inputs: Vec<Vec<u8>> = (0..250).map(|length| random.bytes(length).to_vec()).collect();
        let (outputs, sizes) = obliviously(&key, &inputs, &mut random);
        assert_eq!(outputs, inputs.iter().map(|input| key.evaluate(input)).collect::<Vec<_>>());
        distinct.extend(outputs.iter().map(|output| **output));

        let online = STEPS.map(|step| [250 * step.request_bytes(), 250 * step.reply_bytes]);
        assert_eq!(sizes[..2], [OFFER_BYTES, preprocessing_bytes(250)]);
        assert_eq!(&sizes[2..], online.as_flattened());
    }
    assert_eq!(distinct.len(), 10_000);
}

#[test]
fn the_prf_is_the_rounded_subset_product_of_schoolbook_polynomials() {
    let (key, mut random) = (Key::from_seed(&[1; 32]), random());
    let polynomial = |logarithms: &[u8; N]| {
        spring::coefficients(&logarithms.map(|exponent| power(3, exponent.into(), 257).into()))
    };
    let multiply = |x: Vec<u64>, y: &[u64]| {
        let mut product = vec![0; N];
        for (i, j) in (0..N).flat_map(|i| (0..N).map(move |j| (i, j))) {
            product[(i + j) % N] += x[i] * y[j] * if i + j < N { 1 } else { 256 };
        }
        product.iter().map(|x| x % 257).collect::<Vec<_>>()
    };
    for input in [0, u128::MAX, u128::from_le_bytes(random.array())] {
        let factors = (0..128).filter(|i| input >> i & 1 == 1).map(|i| polynomial(&key.0[i + 1]));
        let product = factors.fold(polynomial(&key.0[0]).to_vec(), |x, y| multiply(x, &y));
        let is_far = |i: &usize| 4 * product[*i] > 257 && 4 * product[*i] < 3 * 257;
        assert_eq!(key.spring(input), spring::bch((0..N).filter(is_far).map(|i| 1 << i).sum()));
    }
}

/// Degree 63 with 20 consecutive roots gives dimension 64 and, by the BCH bound, distance 21.
#[test]
fn the_generator_is_that_of_the_bch_code() {
    let double = |x: &u8| Some(x << 1 ^ if x >> 6 == 1 { 0x89 } else { 0 });
    let powers: Vec<u8> = std::iter::successors(Some(1), double).take(127).collect();
    assert_eq!(std::collections::BTreeSet::from_iter(&powers).len(), 127);
    let terms: Vec<usize> = (0..64).filter(|i| BCH_GENERATOR >> i & 1 == 1).collect();
    let is_root = |k: &usize| terms.iter().fold(0, |sum, i| sum ^ powers[i * k % 127]) == 0;
    let roots: Vec<usize> = (0..127).filter(is_root).collect();
    assert_eq!((terms.last(), roots.len()), (Some(&63), 63));
    assert!(roots[..20].iter().copied().eq(1..=20));

    // Each output bit is the sum of one such word, extended to even weight.
    for j in 0..64 {
        let row: u128 = (0..N).map(|i| u128::from(spring::bch(1 << i) >> j & 1) << i).sum();
        assert_eq!(row << 1 >> 1, u128::from(BCH_GENERATOR) << j);
        assert!(row.count_ones().is_multiple_of(2) && row.count_ones() >= 22);
    }
}

#[test]
fn what_the_client_sends_online_is_uniform_whatever_the_input() {
    let mut random = random();
    let (_, offer) = server::Offer::new(&mut random);
    let (material, _) = client::Material::new(&offer, 512, &mut random).unwrap();
    let (_, message) = material.start(&[b"the same"; 512]);
    for bit in 0..128 {
        let ones = message.chunks(16).filter(|bits| bits[bit / 8] >> (bit % 8) & 1 == 1).count();
        assert!((206..306).contains(&ones), "{ones}");
    }
}

#[test]
fn a_client_that_varies_its_choices_between_columns_is_refused() {
    let mut random = random();
    let (server, offer) = server::Offer::new(&mut random);
    let (_, mut message) = client::Material::new(&offer, 1, &mut random).unwrap();
    message[300_000] ^= 1;
    assert_eq!(server.accept(1, &message).err(), Some(Error::Inconsistent));
}

#[test]
fn messages_of_the_wrong_size_or_form_are_errors() {
    let (key, mut random) = (Key::from_seed(&[1; 32]), random());
    let (server, offer) = server::Offer::new(&mut random);
    assert!(client::Material::new(&offer[1..], 1, &mut random).is_err());
    assert!(client::Material::new(&vec![0xff; OFFER_BYTES], 1, &mut random).is_err());
    let (client, message) = client::Material::new(&offer, 1, &mut random).unwrap();
    assert!(server::Offer::new(&mut random).0.accept(2, &message).is_err());
    assert!(server.accept(1, &message).unwrap().subset_sum(&key, &[0; 32]).is_err());
    assert!(client.start(&[b""]).0.respond(&[0; 16]).is_err());
    assert!(Filter::from_bytes(&[]).is_err() && Filter::from_bytes(&[0; 20]).is_err());
}

#[test]
fn the_set_intersection_is_exact() {
    let key = Key::from_seed(&[2; 32]);
    let element = |number: u32| number.to_le_bytes().to_vec();
    for size in [0, 1, 20_000] {
        let set: Vec<_> = (0..size).chain(0..size.min(9)).map(element).collect();
        let published = Filter::new(&key, &set).to_bytes();
        assert!(published.len() <= 9 * size as usize / 2 + 80, "{}", published.len());
        let filter = Filter::from_bytes(&published).unwrap();
        assert!((0..2 * size).all(|x| filter.contains(&key.evaluate(&element(x))) == (x < size)));

        let asked = [0, 7, 19_999, 20_000, 50_000];
        let (outputs, _) = obliviously(&key, &asked.map(element), &mut random());
        assert!(outputs.iter().map(|output| filter.contains(output)).eq(asked.map(|x| x < size)));
    }
}
