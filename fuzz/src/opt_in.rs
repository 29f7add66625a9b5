//! Names and labels, what the directory and a vault can answer, and what a vault can be asked.

use std::{cell::RefCell, collections::BTreeMap, sync::LazyLock};

use onion_oram::{Call, Error, Shape, server};
use zcash_omr::{
    Network,
    directory::{LookUp, LookUpOptions},
    vault::{Vault, VaultOptions},
};
use zcash_omr_protocol::{
    Kind, directory,
    vault::{Route, Standing, Terms, split_ticket, with_ticket},
};

use crate::{stretched, tagged};

const CALLS: [Call; 4] = [Call::Log, Call::Create, Call::Read, Call::Commit];

type Contents = BTreeMap<String, Vec<u8>>;

struct Memory(RefCell<Contents>);

impl server::Files for Memory {
    type Error = Error;

    fn exists(&self, name: &str) -> Result<bool, Error> {
        Ok(self.0.borrow().contains_key(name))
    }

    fn read(&self, name: &str, item_bytes: usize, item: usize) -> Result<Vec<u8>, Error> {
        Ok(self.0.borrow()[name][item * item_bytes..][..item_bytes].to_vec())
    }

    fn write(&self, name: &str, _: usize, items: &[u8]) -> Result<(), Error> {
        self.0.borrow_mut().insert(name.into(), items.into());
        Ok(())
    }

    fn retain(&self, accept: &dyn Fn(&str) -> bool) -> Result<(), Error> {
        self.0.borrow_mut().retain(|name, _| accept(name));
        Ok(())
    }

    fn admit(&self, _: &Shape) -> Result<(), Error> {
        Ok(())
    }

    fn proceed(&self) -> Result<(), Error> {
        Ok(())
    }
}

fn vault() -> Vault {
    // The shape that a reply names decides, and a build for fuzzing knows the toy one.
    let mut vault = Vault::new(&[1; 32], Network::Regtest, 0, VaultOptions::default()).unwrap();
    vault.set_detector("https://omr.example").unwrap();
    vault
}

/// Each request of a toy vault's life through an eviction, with the files that it met.
static HISTORY: LazyLock<Vec<(Contents, Call, Vec<u8>)>> = LazyLock::new(|| {
    let shape = Shape::from_bytes([1, 1, 3, 16, 0, 0, 0]).unwrap();
    let (mut client, memory) =
        (onion_oram::Client::new(&[1; 32], shape), Memory(RefCell::default()));
    let mut history = Vec::new();
    for name in 0..13u8 {
        let random = omr_ring::Xof::new("fuzz", &[&[name]]);
        client.start(onion_oram::Operation::Put(&[name], b"value"), random).unwrap();
        while let Some(request) = client.request() {
            history.push((memory.0.borrow().clone(), request.call, request.message.clone()));
            let reply = server::respond(&memory, request.call, &request.message).unwrap();
            client.respond(&reply).unwrap();
        }
    }
    history
});

/// See the crate.
pub fn seeds() -> Vec<Vec<u8>> {
    let address = zcash_omr::Keys::from_seed(&[1; 32], Network::Regtest, 0).unwrap().address(0);
    let mut seeds = vec![
        tagged(0, "Stra\u{df}e  CAFE\u{301}"),
        tagged(1, directory::to_label(&address.unwrap().to_string()).unwrap()),
        tagged(2, [&[0; 32][..], &[2, 1, 0, 0, 0, 7]].concat()),
        tagged(3, [&[205, 0, 1, 1, 3, 16, 0, 0, 0, 1][..], &[0; 39]].concat()),
        tagged(5, Terms::new(None, [1; 16], &[[2; 16]]).to_bytes()),
        tagged(5, Standing { exists: true, ticket: [3; 32] }.to_bytes()),
        tagged(5, with_ticket(&[3; 32], b"step")),
        tagged(6, "HTTPS://a:b@OMR.example.:443/%7e/../x/"),
    ];
    seeds.extend((0..HISTORY.len() as u8).map(|number| tagged(4, [number, 0, 0, 0, 0, 0, 0])));
    seeds
}

/// See the crate.
pub fn run(input: &[u8]) {
    let Some((tag, bytes)) = input.split_first() else { return };
    match (tag % 7, bytes) {
        (0, _) => _ = directory::normalise(&String::from_utf8_lossy(bytes)),
        (1, _) => _ = directory::from_label(bytes),
        // A greeting, and a pattern that fills every later reply.
        (2, _) => {
            let mut options = LookUpOptions::default();
            options.batch = Some(1);
            let mut look_up =
                LookUp::new(Network::Regtest, &["a"], options, &mut rand::rng()).unwrap();
            let (mut start, pattern) = bytes.split_at(bytes.len().min(directory::Greeting::BYTES));
            while let Some(request) = look_up.request() {
                let rest =
                    stretched(pattern, request.max_response_bytes - Kind::OVERHEAD - start.len());
                let rest = &rest[..rest.len().min(reply_bytes(&request.path))];
                let _ = look_up.respond(
                    200,
                    &Kind::Directory.seal(&[std::mem::take(&mut start), rest].concat()),
                );
            }
        }
        // The length of a page of the log, and its start.
        (3, [low, high, start @ ..]) => {
            let (mut vault, mut page) = (vault(), start.to_vec());
            page.resize(u16::from_le_bytes([*low, *high]).into(), 0);
            vault.start_list(&mut rand::rng()).unwrap();
            vault.respond(200, &no_terms()).unwrap();
            let _ = vault.respond(200, &Kind::Vault.seal(&page));
        }
        // A request of the history, changes to its call and length, and bytes to add in at an offset.
        (4, [number, call, cut, low, high, change @ ..]) => {
            let (files, own, message) = &HISTORY[usize::from(*number) % HISTORY.len()];
            let mut message = message[..message.len().saturating_sub((*cut).into())].to_vec();
            let changed = message.iter_mut().skip(u16::from_le_bytes([*low, *high]).into());
            changed.zip(change).for_each(|(byte, change)| *byte ^= change);
            let call = call.checked_sub(252).map_or(*own, |call| CALLS[usize::from(call)]);
            let _ = server::respond(&Memory(files.clone().into()), call, &message);
        }
        // The terms, a ticket, and a message that makes a vault.
        (5, _) => {
            assert!(Terms::from_bytes(bytes).is_none_or(|terms| terms.to_bytes() == bytes));
            assert!(
                Standing::from_bytes(bytes).is_none_or(|standing| standing.to_bytes() == bytes)
            );
            let (ticket, step) = split_ticket(bytes);
            assert_eq!(ticket.map_or(step.to_vec(), |ticket| with_ticket(ticket, step)), bytes);
            let _ = zcash_omr_protocol::vault::open(Route::Erase, bytes);

            // No terms but those that know the shared key change which key is shown.
            let [mut honest, mut fuzzed] = [vault(), vault()];
            honest.start_erase();
            fuzzed.start_erase();
            honest.respond(200, &no_terms()).unwrap();
            if fuzzed.respond(200, &Kind::Vault.seal(bytes)).is_ok() {
                assert_eq!(fuzzed.request(), honest.request());
            }
            let is_taken = honest.respond(200, &Kind::Vault.seal(bytes)).is_ok();
            assert_eq!(is_taken, Standing::from_bytes(bytes).is_some());
        }
        // A detector's URL, which a last slash does not change.
        (6, _) => {
            let url = String::from_utf8_lossy(bytes);
            let mut vault = Vault::new(&[1; 32], Network::Regtest, 0, Default::default()).unwrap();
            if vault.set_detector(&url).is_ok() {
                vault.set_detector(&format!("{}/", url.trim())).unwrap();
            }
        }
        _ => {}
    }
}

fn no_terms() -> Vec<u8> {
    Kind::Vault.seal(&Terms::new(None, [0; 16], &[]).to_bytes())
}

/// One reply is smaller than the room that a request leaves for an error.
fn reply_bytes(path: &str) -> usize {
    if path.ends_with("step=2") { leap::STEPS[1].reply_bytes } else { usize::MAX }
}
