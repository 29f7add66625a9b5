//! Waksman permutation networks of any size (Algorithm 9), in place.
//!
//! A gate swaps two wires if its bit is set. The order is the input gates, the upper network on the even
//! wires, the lower one on the odd wires and the last, and the output gates.

use zeroize::Zeroizing;

/// ω(m).
pub(crate) fn gate_count(size: usize) -> usize {
    (1..=size).map(|i| i.next_power_of_two().ilog2() as usize).sum()
}

/// The two wires of each gate.
#[cfg(feature = "server")]
pub(crate) fn gates(size: usize) -> Vec<[usize; 2]> {
    fn add(wires: &[usize], gates: &mut Vec<[usize; 2]>) {
        if wires.len() < 2 {
            return;
        }
        let (pairs, last) = wires.as_chunks::<2>();
        let (upper, mut lower): (Vec<_>, Vec<_>) = pairs.iter().map(|&[x, y]| (x, y)).unzip();
        lower.extend(last);
        gates.extend(pairs);
        add(&upper, gates);
        add(&lower, gates);
        gates.extend(&pairs[..(wires.len() - 1) / 2]);
    }
    let mut gates = Vec::with_capacity(gate_count(size));
    add(&(0..size).collect::<Vec<_>>(), &mut gates);
    gates
}

/// `swapbits`: appends the bits with which output j is input `order[j]`.
pub(crate) fn route(order: &[usize], bits: &mut Vec<bool>) {
    let size = order.len();
    if size < 2 {
        return;
    }
    let mut outputs = Zeroizing::new(vec![0; size]);
    order.iter().enumerate().for_each(|(output, &input)| outputs[input] = output);
    // The two inputs of a gate go to different networks, and its two outputs come from different ones.
    // The last output has no gate and comes from the lower, so its chain is followed first.
    let (mut is_routed, mut is_lower) = (vec![false; size], Zeroizing::new(vec![false; size]));
    for mut output in (0..size).rev() {
        while output < size && !is_routed[order[output]] {
            let (input, partner) = (order[output], order[output] ^ 1);
            (is_routed[input], is_lower[input]) = (true, true);
            if partner < size {
                is_routed[partner] = true;
                output = outputs[partner] ^ 1;
            }
        }
    }
    bits.extend((0..size / 2).map(|gate| is_lower[2 * gate]));
    for lower in [false, true] {
        let inputs = order.iter().filter(|&&input| is_lower[input] == lower);
        route(&Zeroizing::new(inputs.map(|input| input / 2).collect::<Vec<_>>()), bits);
    }
    bits.extend((0..(size - 1) / 2).map(|gate| is_lower[order[2 * gate]]));
}
