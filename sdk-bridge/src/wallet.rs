use serde::Deserialize;
use serde_json::{Value, json};
use zcash_omr::{Digest, Event, EventKind, Gap, HistoryEntry, Payment, SpendableNote, SyncOptions};

use crate::{Failure, Keys, Result, body, memo_json, read, rng, step_json};

/// See [`zcash_omr::Wallet`].
pub struct Wallet(zcash_omr::Wallet);

impl Wallet {
    /// Restores `saved`, or with none starts at `birthday`.
    pub fn open(keys: &Keys, birthday: u32, saved: Option<Vec<u8>>) -> Result<Self> {
        let Some(saved) = saved else {
            return Ok(Self(zcash_omr::Wallet::new(keys.0.clone(), birthday)));
        };
        let wallet = zcash_omr::Wallet::restore(keys.0.clone(), &saved)?;
        let start = wallet.birthday();
        if birthday.max(1) < start {
            return Err(Failure::argument(format!(
                "the saved wallet starts at height {start}: use empty storage to look from {birthday}"
            )));
        }
        Ok(Self(wallet))
    }

    /// Starts a sync with JSON options, and randomness from the operating system.
    pub fn start_sync(&mut self, options: &str) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Fields {
            download_threshold: Option<u64>,
            batch: Option<usize>,
            recover: bool,
            /// The constant digest's, or none for the linear digest.
            capacity: Option<usize>,
            spend_rounds: Option<usize>,
            spend_batch: Option<usize>,
            look_up: bool,
            scan: u64,
            #[serde(default)]
            unsubscribe: bool,
        }
        let (fields, mut options) = (read::<Fields>(options)?, SyncOptions::default());
        options.download_threshold =
            fields.download_threshold.unwrap_or(options.download_threshold);
        options.batch = fields.batch.unwrap_or(options.batch);
        options.spend_rounds = fields.spend_rounds.unwrap_or(options.spend_rounds);
        options.spend_batch = fields.spend_batch.unwrap_or(options.spend_batch);
        (options.recover, options.look_up, options.scan) =
            (fields.recover, fields.look_up, fields.scan);
        options.unsubscribe = fields.unsubscribe;
        options.digest =
            fields.capacity.map_or(Digest::Linear, |capacity| Digest::Constant { capacity });
        Ok(self.0.start_sync(options, &mut rng()?)?)
    }

    /// The next request, but for its body, and the progress so far, as JSON.
    pub fn step(&self) -> Option<String> {
        let (request, progress) = self.0.request().zip(self.0.progress())?;
        let step = json!({
            "phase": progress.phase.as_str(),
            "height": progress.height,
            "tipHeight": progress.tip_height,
            "keyBytesLeft": progress.key_bytes_left,
            "pauseMs": self.0.pause().as_millis() as u64,
        });
        Some(step_json(request, step))
    }

    /// The body of the next request.
    pub fn request_body(&self) -> Vec<u8> {
        body(self.0.request())
    }

    /// Takes a response.
    pub fn respond(&mut self, status: u16, body: &[u8]) -> Result<()> {
        Ok(self.0.respond(status, body)?)
    }

    /// Ends any sync, and gives all that the app may see, as JSON.
    pub fn settle(&mut self) -> String {
        self.0.stop_sync();
        let snapshot = json!({
            "pauseMs": self.0.pause().as_millis() as u64,
            "detectedThrough": self.0.detected_through(),
            "scannedThrough": self.0.scanned_through(),
            "balance": self.0.balance().map(|balance| json!({
                "total": balance.total.to_string(),
                "spendable": balance.spendable.to_string(),
                "pendingNotes": balance.pending_notes,
                "isFinal": balance.is_final,
            })),
            "history": self.0.history().iter().map(history_json).collect::<Value>(),
            "payments": self.0.payments().iter().map(payment_json).collect::<Value>(),
            "gaps": self.0.gaps().iter().map(gap_json).collect::<Value>(),
            "events": self.0.events().iter().filter_map(event_json).collect::<Value>(),
        });
        snapshot.to_string()
    }

    /// The spendable notes, as JSON.
    pub fn spendable_notes(&self) -> String {
        self.0.spendable_notes().iter().map(note_json).collect::<Value>().to_string()
    }

    /// Forgets the events up to this one.
    pub fn acknowledge(&mut self, id: u32) {
        self.0.acknowledge(id.into());
    }

    /// The encrypted state.
    pub fn save(&self) -> Vec<u8> {
        self.0.save()
    }
}

fn payment_json(payment: &Payment) -> Value {
    let memo = payment.memo();
    let (memo, memo_bytes) = memo_json(&memo);
    json!({
        "pool": payment.pool().as_str(),
        "height": payment.height(),
        "txid": payment.txid(),
        "index": payment.index(),
        "position": payment.position(),
        "amount": payment.amount().to_string(),
        "memo": memo,
        "memoBytes": memo_bytes,
        "addressIndex": payment.address_index().to_string(),
    })
}

fn history_json(entry: &HistoryEntry) -> Value {
    json!({
        "height": entry.height,
        "txid": entry.txid,
        "received": entry.received.to_string(),
        "change": entry.change.to_string(),
        "spent": entry.spent.to_string(),
        "isPending": entry.is_pending,
    })
}

fn note_json(note: &SpendableNote) -> Value {
    let mut json = payment_json(note.payment());
    json["isChange"] = note.is_change().into();
    json["recipient"] = hex::encode(note.recipient()).into();
    json["rho"] = note.rho().map(hex::encode).into();
    json["rseed"] = hex::encode(note.rseed()).into();
    json["isBeforeZip212"] = note.is_before_zip212().into();
    json["path"] = hex::encode(note.path().as_flattened()).into();
    json["anchor"] = hex::encode(note.anchor()).into();
    json["anchorHeight"] = note.anchor_height().into();
    json
}

fn gap_json(gap: &Gap) -> Value {
    json!({ "fromHeight": gap.from_height, "toHeight": gap.to_height, "pendingRows": gap.pending_rows })
}

fn event_json(event: &Event) -> Option<Value> {
    let id = event.id;
    Some(match &event.kind {
        EventKind::Payment(payment) => {
            json!({ "id": id, "type": "payment", "payment": payment_json(payment) })
        }
        EventKind::Reorg { height, dropped } => {
            json!({ "id": id, "type": "reorg", "height": height, "dropped": dropped.iter().map(payment_json).collect::<Value>() })
        }
        EventKind::Overflow(gap) => json!({ "id": id, "type": "overflow", "gap": gap_json(gap) }),
        EventKind::Damage(gap) => json!({ "id": id, "type": "damage", "gap": gap_json(gap) }),
        _ => return None,
    })
}
