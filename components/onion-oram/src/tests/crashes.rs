use std::collections::BTreeSet;

use super::*;
use crate::shape::decode_numbers;

/// Every slot that the server has been told, whether or not it lived to act on it.
#[derive(Default)]
struct Spy {
    /// The bucket, the step that last wrote it, and the slot: and the step that named it.
    touches: HashMap<(usize, u64, usize), u64>,
    /// What each step named.
    named: HashMap<u64, Vec<(usize, usize)>>,
}

impl Spy {
    fn see(&mut self, shape: Shape, version: u64, client: &Client) {
        let (request, step) = (client.request().unwrap(), shape.step(version));
        let body = request.message.get(Shape::BYTES + 32..).unwrap_or_default();
        let numbers = |bytes| decode_numbers(bytes).collect::<Vec<_>>();
        let named: Vec<(usize, usize)> = match (request.call, &step) {
            (Call::Read, Step::Store(_)) => {
                shape.path(numbers(body)[0]).zip(numbers(&body[2..])).collect()
            }
            (Call::Read, Step::Refresh { leaf, .. }) => {
                numbers(&body[2..]).into_iter().map(|slot| (*leaf, slot)).collect()
            }
            (Call::Commit, Step::Merge { target, .. }) => {
                let picks = numbers(&body[shape.entry_bytes(&step)..][..2 * shape.slots()]);
                let bucket = |i| if i < shape.set().z { target / 2 } else { *target };
                picks.into_iter().enumerate().map(|(i, slot)| (bucket(i), slot)).collect()
            }
            _ => return,
        };
        assert_eq!(*self.named.entry(version).or_insert(named.clone()), named, "{step:?}");
        for (bucket, slot) in named {
            let rewrites = |version: &u64| match shape.step(*version) {
                Step::Root => bucket == 1,
                Step::Merge { target, empties_parent } => {
                    target == bucket || (empties_parent && target / 2 == bucket)
                }
                step => step == Step::Leaf(bucket),
            };
            let written = (0..version).rev().find(rewrites).unwrap_or(0);
            assert_eq!(*self.touches.entry((bucket, written, slot)).or_insert(version), version);
        }
    }
}

#[test]
fn killing_either_side_anywhere_loses_no_acknowledged_write_and_touches_no_slot_twice() {
    let (mut world, mut spy) = (World::new(3, 10), Spy::default());
    // What each name may hold: its acknowledged value, and those of writes that were cut off since.
    let mut allowed = vec![vec![None]; 16];
    let (mut client, mut deaths) = (world.client(), BTreeSet::new());
    for round in 0..900u16 {
        let (name, value) = ([world.random.below(16) as u8], round.to_le_bytes());
        let allowed = &mut allowed[usize::from(name[0])];
        let is_write = round < 20 || world.random.below(2) == 0;
        let operation =
            if is_write { Operation::Put(&name, &value) } else { Operation::Get(&name) };
        world.start(&mut client, operation).unwrap();
        let outcome = loop {
            let (version, fate) = (world.memory.version(), world.random.below(12));
            spy.see(world.shape, version, &client);
            world.memory.fuse.set((fate == 0).then(|| world.random.below(7)));
            let served = if fate == 1 { Err(Failure::Killed) } else { world.serve(&client) };
            let (Ok(reply), 0 | 3..) = (served, fate) else {
                let step = format!("{:?}", world.shape.step(version));
                deaths.insert((fate, step[..3].to_owned()));
                break None;
            };
            if let Some(outcome) = client.respond(&reply).unwrap() {
                break Some(outcome);
            }
        };
        match outcome {
            Some(_) if is_write => *allowed = vec![Some(value.to_vec())],
            Some(outcome) => {
                let value = outcome.value.map(|value| value.to_vec());
                assert!(allowed.contains(&value), "{value:?} is not among {allowed:?}");
                *allowed = vec![value];
            }
            None => {
                allowed.extend(is_write.then(|| Some(value.to_vec())));
                if round % 2 == 0 {
                    client = world.client();
                }
            }
        }
    }
    // The server in mid-step, and the client before and after the server acted, in each kind of step
    // after the keys.
    assert_eq!(deaths.iter().filter(|(_, step)| step != "Key").count(), 3 * 6, "{deaths:?}");
}
