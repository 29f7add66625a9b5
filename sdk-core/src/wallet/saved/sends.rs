//! Converts between one of the account's transactions, with its recipients, and its stored form,
//! which is in no draft.

use zcash_omr_protocol::{Detail, PerPool};
use zcash_protocol::TxId;

use super::{
    convert::{Stored, load_mined, store_mined},
    format2 as stored,
};
use crate::{
    Memo, Outgoing, Pool, Recipient,
    wallet::model::{Fate, Payees, Recovered, Sent, Transaction},
};

pub(super) fn store(Transaction { mined, sent, payees }: &Transaction) -> stored::Transaction {
    let store_sent = |Sent { outgoing, time, presumed }: &Sent| stored::Sent {
        outgoing: store_outgoing(outgoing),
        time: *time,
        presumed: match presumed {
            Fate::Pending => stored::Fate::Pending,
            Fate::Mined => stored::Fate::Mined,
            Fate::Expired => stored::Fate::Expired,
            Fate::Withdrawn => stored::Fate::Withdrawn,
        },
    };
    stored::Transaction {
        mined: mined.as_ref().map(store_mined),
        sent: sent.as_ref().map(store_sent),
        payees: payees.store(),
    }
}

pub(super) fn load(txid: TxId, form: &stored::Transaction) -> Option<Transaction> {
    let load_sent = |stored::Sent { outgoing, time, presumed }: &stored::Sent| {
        let presumed = match presumed {
            stored::Fate::Pending => Fate::Pending,
            stored::Fate::Mined => Fate::Mined,
            stored::Fate::Expired => Fate::Expired,
            stored::Fate::Withdrawn => Fate::Withdrawn,
        };
        Some(Sent { outgoing: load_outgoing(txid, outgoing)?, time: *time, presumed })
    };
    Some(Transaction {
        mined: form.mined.as_ref().map_or(Some(None), |mined| load_mined(txid, mined).map(Some))?,
        sent: form.sent.as_ref().map_or(Some(None), |sent| load_sent(sent).map(Some))?,
        payees: Payees::load(&form.payees)?,
    })
}

pub(super) fn store_outgoing(outgoing: &Outgoing) -> stored::Outgoing {
    stored::Outgoing {
        proposal: outgoing.proposal,
        raw: outgoing.raw.clone(),
        expiry_height: outgoing.expiry_height,
        nullifiers: outgoing.nullifiers.iter().map(|&(pool, one)| (pool as u8, one)).collect(),
        fee: outgoing.fee,
        change: outgoing.change.iter().map(|&(pool, value)| (pool as u8, value)).collect(),
        recipients: outgoing.recipients.store(),
    }
}

pub(super) fn load_outgoing(txid: TxId, form: &stored::Outgoing) -> Option<Outgoing> {
    fn in_pools<T: Copy>(items: &[(u8, T)]) -> Option<Vec<(Pool, T)>> {
        items.iter().map(|&(pool, item)| Some((Pool::from_byte(pool)?, item))).collect()
    }
    Some(Outgoing {
        proposal: form.proposal,
        txid,
        raw: form.raw.clone(),
        expiry_height: form.expiry_height,
        nullifiers: in_pools(&form.nullifiers)?,
        fee: form.fee,
        change: in_pools(&form.change)?,
        recipients: Vec::load(&form.recipients)?,
    })
}

impl Stored for Recipient {
    type Form = stored::Recipient;

    fn store(&self) -> Self::Form {
        let memo = self.memo.as_ref().map(|memo| memo.0.as_slice().to_vec());
        stored::Recipient { address: self.address.clone(), amount: self.amount, memo }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        let memo = form.memo.as_deref().map(Memo::from_bytes).transpose().ok()?;
        Some(Self { address: form.address.clone(), amount: form.amount, memo })
    }
}

impl Stored for Payees {
    type Form = stored::Payees;

    fn store(&self) -> Self::Form {
        match self {
            Self::NotOurs => stored::Payees::NotOurs,
            Self::Wanted => stored::Payees::Wanted,
            Self::Sealed(outputs) => {
                stored::Payees::Sealed(outputs.iter().map(Detail::to_bytes).collect())
            }
            Self::Recovered(Recovered { recipients, outputs }) => {
                stored::Payees::Recovered { recipients: recipients.store(), outputs: outputs.0 }
            }
        }
    }

    fn load(form: &Self::Form) -> Option<Self> {
        Some(match form {
            stored::Payees::NotOurs => Self::NotOurs,
            stored::Payees::Wanted => Self::Wanted,
            stored::Payees::Sealed(outputs) => Self::Sealed(
                outputs.iter().map(|bytes| Detail::from_bytes(bytes)).collect::<Option<_>>()?,
            ),
            stored::Payees::Recovered { recipients, outputs } => Self::Recovered(Recovered {
                recipients: Vec::load(recipients)?,
                outputs: PerPool(*outputs),
            }),
        })
    }
}
