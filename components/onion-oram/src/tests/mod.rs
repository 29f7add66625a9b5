//! A real client and server, on files in memory.

mod crashes;
mod permutation;
mod view;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
};

use omr_ring::Xof;

use crate::{Call, Client, Error, Operation, Outcome, Phase, Shape, server, shape::Step};

const SECRET: [u8; 32] = [7; 32];

#[derive(Debug, PartialEq)]
enum Failure {
    Oram(Error),
    Killed,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Oram(error)
    }
}

#[derive(Clone, Default)]
struct Memory {
    files: RefCell<BTreeMap<String, Vec<u8>>>,
    /// The changes that succeed before the server is killed.
    fuse: Cell<Option<u64>>,
    peak_bytes: Cell<usize>,
}

impl Memory {
    fn change(&self) -> Result<(), Failure> {
        let left = self.fuse.get();
        self.fuse.set(left.and_then(|left| left.checked_sub(1)));
        if left == Some(0) { Err(Failure::Killed) } else { Ok(()) }
    }

    fn version(&self) -> u64 {
        let version = |head: &Vec<u8>| u64::from_le_bytes(head[7..15].try_into().unwrap());
        self.files.borrow().get("head").map_or(0, version)
    }
}

impl server::Files for Memory {
    type Error = Failure;

    fn exists(&self, name: &str) -> Result<bool, Failure> {
        Ok(self.files.borrow().contains_key(name))
    }

    fn read(&self, name: &str, item_bytes: usize, item: usize) -> Result<Vec<u8>, Failure> {
        Ok(self.files.borrow()[name][item * item_bytes..][..item_bytes].to_vec())
    }

    fn write(&self, name: &str, _: usize, items: &[u8]) -> Result<(), Failure> {
        self.change()?;
        self.files.borrow_mut().insert(name.into(), items.to_vec());
        let bytes = self.files.borrow().values().map(Vec::len).sum();
        self.peak_bytes.set(self.peak_bytes.get().max(bytes));
        self.change()
    }

    fn retain(&self, accept: &dyn Fn(&str) -> bool) -> Result<(), Failure> {
        self.files.borrow_mut().retain(|name, _| accept(name));
        self.change()
    }

    fn admit(&self, _: &Shape) -> Result<(), Failure> {
        Ok(())
    }

    fn proceed(&self) -> Result<(), Failure> {
        Ok(())
    }
}

/// A server, and the randomness of its clients.
struct World {
    memory: Memory,
    shape: Shape,
    random: Xof,
}

impl World {
    fn new(levels: u8, value_bytes: usize) -> Self {
        let shape = Shape::insecure(levels, value_bytes).unwrap();
        Self { memory: Memory::default(), shape, random: Xof::new("test", &[]) }
    }

    fn client(&self) -> Client {
        Client::new(&SECRET, self.shape)
    }

    fn start(&mut self, client: &mut Client, operation: Operation) -> Result<(), Error> {
        client.start(operation, Xof::new("test", &[&self.random.array::<32>()]))
    }

    fn serve(&self, client: &Client) -> Result<Vec<u8>, Failure> {
        let request = client.request().unwrap();
        let reply = server::respond(&self.memory, request.call, &request.message)?;
        assert!(reply.len() <= request.max_reply_bytes);
        Ok(reply)
    }

    /// Goes on with the client's operation. `watch` sees each exchange, and may change the reply.
    fn finish(
        &self,
        client: &mut Client,
        mut watch: impl FnMut(&Client, &mut Vec<u8>),
    ) -> Result<Outcome, Failure> {
        loop {
            let mut reply = self.serve(client)?;
            watch(client, &mut reply);
            if let Some(outcome) = client.respond(&reply)? {
                return Ok(outcome);
            }
        }
    }

    fn run(&mut self, client: &mut Client, operation: Operation) -> Result<Outcome, Failure> {
        self.start(client, operation)?;
        self.finish(client, |_, _| ())
    }

    fn get(&mut self, client: &mut Client, name: &[u8]) -> Result<Option<Vec<u8>>, Failure> {
        Ok(self.run(client, Operation::Get(name))?.value.map(|value| value.to_vec()))
    }

    fn put(&mut self, client: &mut Client, name: &[u8], value: &[u8]) {
        self.run(client, Operation::Put(name, value)).unwrap();
    }
}

fn agrees_with_a_map(mut world: World, operations: usize) {
    let (mut map, mut client) = (HashMap::<Vec<u8>, Vec<u8>>::new(), world.client());
    let capacity = world.shape.capacity();
    world.put(&mut client, b"0", b"");
    map.insert(b"0".to_vec(), Vec::new());
    for _ in 0..operations {
        if world.random.below(50) == 0 {
            client = world.client();
        }
        let name = world.random.below(capacity as u64 * 3 / 2).to_string().into_bytes();
        let length = world.random.below(world.shape.value_bytes() as u64 + 1) as usize;
        match world.random.below(8) {
            0..4 => assert_eq!(world.get(&mut client, &name).unwrap().as_ref(), map.get(&name)),
            4 => {
                let outcome = world.run(&mut client, Operation::Delete(&name)).unwrap();
                assert_eq!(outcome.existed, map.remove(&name).is_some());
            }
            _ => {
                let value = world.random.bytes(length).to_vec();
                let failure = world.run(&mut client, Operation::Put(&name, &value)).err();
                if map.len() == capacity && !map.contains_key(&name) {
                    assert_eq!(failure, Some(Error::Full(capacity).into()));
                } else {
                    assert_eq!(failure, None);
                    map.insert(name, value);
                }
            }
        }
        assert!(client.names().count() == map.len() && client.names().all(|x| map.contains_key(x)));
    }
    assert!(world.memory.peak_bytes.get() as u64 <= server::disk_bytes(&world.shape));
}

#[test]
fn two_thousand_random_operations_agree_with_a_map() {
    agrees_with_a_map(World::new(3, 40), 2000);
}

#[test]
fn so_do_deeper_trees_and_blocks_of_several_chunks() {
    agrees_with_a_map(World::new(5, 10), 220);
    agrees_with_a_map(World::new(2, 4000), 100);
}

#[test]
fn nothing_is_made_until_the_first_put_and_limits_are_named() {
    let mut world = World::new(2, 10);
    let mut client = world.client();
    assert_eq!(world.get(&mut client, b"a"), Ok(None));
    assert!(!world.run(&mut client, Operation::Delete(b"a")).unwrap().existed);
    let mut refusal = |operation| world.run(&mut client, operation).err().unwrap();
    assert_eq!(refusal(Operation::Get(b"")), Error::Name(0).into());
    assert_eq!(refusal(Operation::Get(&[1; 129])), Error::Name(129).into());
    assert_eq!(refusal(Operation::Put(b"a", &[1; 11])), Error::Value(10).into());
    assert!(world.memory.files.borrow().is_empty());

    world.put(&mut client, &[1; 128], b"kept");
    let mut other = Client::new(&SECRET, Shape::new(8, 9).unwrap());
    assert_eq!(world.get(&mut other, &[1; 128]), Ok(Some(b"kept".to_vec())));
}

#[test]
fn a_second_writer_gets_a_conflict_at_any_point_and_nothing_is_lost() {
    let mut world = World::new(2, 10);
    let (mut first, mut second) = (world.client(), world.client());
    for round in 0..60u8 {
        // The first is overtaken after a varying number of exchanges, in set-up and evictions too.
        world.start(&mut first, Operation::Put(b"first", &[round])).unwrap();
        for _ in 0..=round % 3 {
            assert!(first.respond(&world.serve(&first).unwrap()).unwrap().is_none());
        }
        world.put(&mut second, b"second", &[round]);
        assert_eq!(world.finish(&mut first, |_, _| ()).err(), Some(Error::Conflict.into()));
        if round % 7 == 0 {
            assert_eq!(world.get(&mut first, b"second"), Ok(Some(vec![round])));
        }
    }
    assert_eq!(world.get(&mut first, b"first"), Ok(None));
}

#[test]
fn tampering_is_an_error_that_the_server_does_not_see() {
    let mut world = World::new(2, 10);
    let mut client = world.client();
    (0..12u8).for_each(|name| world.put(&mut client, &[name], &[name]));
    let before = world.memory.clone();
    // The eviction that is due reads the leaf in two pieces, and then the access reads its path.
    let sizes = [None, Some(0), Some(1), Some(2)].map(|damaged| {
        world.memory = before.clone();
        let (mut client, mut sizes, mut reads) = (world.client(), Vec::new(), 0);
        world.start(&mut client, Operation::Get(&[3])).unwrap();
        let outcome = world.finish(&mut client, |client, reply| {
            let request = client.request().unwrap();
            sizes.push((request.call, request.message.len()));
            if request.call == Call::Read {
                reply[10] ^= 0xff * u8::from(damaged == Some(reads));
                reads += 1;
            }
        });
        assert_eq!(outcome.err(), damaged.map(|_| Error::TamperedBlock.into()));
        sizes
    });
    assert!(sizes.iter().all(|all| *all == sizes[0]));

    // The record stays damaged until it is written again, and troubles no other.
    (0..26).for_each(|_| assert_eq!(world.get(&mut client, &[4]), Ok(Some(vec![4]))));
    assert_eq!(world.get(&mut client, &[3]), Err(Error::TamperedBlock.into()));
    world.put(&mut client, &[3], b"mended");
    assert_eq!(world.get(&mut client, &[3]), Ok(Some(b"mended".to_vec())));

    // Any operation notices, even a change past the block's end.
    for operation in [
        Operation::Get(&[5]),
        Operation::Put(&[6], b""),
        Operation::Delete(&[7]),
        Operation::Get(b"none"),
    ] {
        world.start(&mut client, operation).unwrap();
        let spoil = |client: &Client, reply: &mut Vec<u8>| {
            if client.request().unwrap().call == Call::Read {
                reply[1000..1003].iter_mut().for_each(|byte| *byte ^= 0x55);
            }
        };
        assert_eq!(world.finish(&mut client, spoil).err(), Some(Error::TamperedBlock.into()));
    }
}

#[test]
fn a_log_that_is_altered_stale_or_rolled_back_is_an_error() {
    let mut world = World::new(2, 10);
    let mut client = world.client();
    world.put(&mut client, b"a", b"old");
    let (early, old) = (world.memory.clone(), format!("entry-{}", world.memory.version() - 1));
    world.put(&mut client, b"a", b"new");
    let (late, new) = (world.memory.clone(), format!("entry-{}", world.memory.version() - 1));

    let note = world.shape.note_bytes(&Step::Store(0));
    for (part, error) in [(0..note, Error::TamperedLog), (note..note + 54, Error::TamperedBlock)] {
        world.memory = late.clone();
        let stale = late.files.borrow()[&old][part.clone()].to_vec();
        world.memory.files.borrow_mut().get_mut(&new).unwrap()[part].copy_from_slice(&stale);
        assert_eq!(world.get(&mut world.client(), b"a"), Err(error.into()));
    }
    for (memory, error) in [(Memory::default(), Error::Gone), (early, Error::TamperedLog)] {
        world.memory = memory;
        assert_eq!(world.get(&mut client, b"a"), Err(error.into()));
    }
    // Another history of the same length.
    world.put(&mut world.client(), b"a", b"fork");
    assert_eq!(world.get(&mut client, b"a"), Err(Error::TamperedLog.into()));
    let mut stranger = Client::new(&[8; 32], world.shape);
    assert_eq!(world.get(&mut stranger, b"a"), Err(Error::TamperedLog.into()));
}

#[test]
fn every_request_may_be_repeated_and_a_malformed_one_changes_nothing() {
    let mut world = World::new(2, 10);
    let (mut client, mut phases) = (world.client(), Vec::new());
    for name in 0..13u8 {
        world.start(&mut client, Operation::Put(&[name % 12], b"value")).unwrap();
        while let Some(request) = client.request() {
            phases.extend(client.progress().filter(|_| name == 12));
            let (message, version) = (&request.message, world.memory.version());
            let mut garbled = message.clone();
            garbled[message.len() - 4..].fill(0xff);
            // Sealed bytes can be anything, but not slots or ciphertexts.
            let is_opaque = request.call == Call::Log
                || request.call == Call::Commit
                    && matches!(
                        world.shape.step(version),
                        Step::Announce | Step::Store(_) | Step::Refresh { .. }
                    );
            let wrong = [&message[..message.len() - 1], &message[..3], &garbled];
            for wrong in &wrong[..3 - usize::from(is_opaque)] {
                assert!(server::respond(&world.memory, request.call, wrong).is_err());
            }
            assert_eq!(world.memory.version(), version);
            let reply = world.serve(&client).unwrap();
            assert_eq!(world.serve(&client).unwrap(), reply);
            client.respond(&reply).unwrap();
        }
    }
    phases.dedup();
    let evicting = (0..6).map(|done| (Phase::Evicting, done, 6));
    let accessing = [0, 1].map(|done| (Phase::Accessing, done, 2));
    assert!(
        phases
            .into_iter()
            .eq([(Phase::Opening, 0, 1)].into_iter().chain(evicting).chain(accessing))
    );
}
