//! Attaches clues to a PCZT, a transaction that is built but not yet signed.
//!
//! It finds the outputs that pay each recipient, puts their clues in the chosen carrier, and checks
//! that the fee covers it. This implements [Sending] and [Which action takes which clue] in the
//! carriers draft.
//!
//! [Sending]: zcash_omr_protocol::drafts::clue_carriers#sending
//! [Which action takes which clue]: zcash_omr_protocol::drafts::clue_carriers#which-action-takes-which-clue

use omr_ring::Xof;
use orchard::{
    Note,
    note::{ExtractedNoteCommitment, NoteVersion, Nullifier, RandomSeed, Rho},
    note_encryption::{CompactAction, IronwoodDomain},
    value::NoteValue,
};
use pczt::{Pczt, orchard::EncCiphertext};
use zcash_address::unified::Receiver;
use zcash_note_encryption::{
    Domain, EphemeralKeyBytes, ShieldedOutput, note_bytes::NoteBytesData,
    try_output_recovery_with_pkd_esk,
};
use zcash_omr_protocol::rows::op_return::OP_RETURN;

use super::{Carrier, PaidOutput, TransactionShape, cost, op_return, pczt_edit, shielded};
use crate::{Address, Error, Result, error::error};

/// The settings of [`attach_clues`]. Start from [`Self::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AttachOptions {
    /// Where the clues go.
    pub carrier: Carrier,
    /// Whether shielded recipients with no clue key get a decoy, which is a random clue, so that
    /// the transaction does not show who has a key. Off by default.
    pub decoys: bool,
    /// The zatoshis that the PCZT must pay for each ZIP 317 action. The default is 5,000, as in
    /// librustzcash. Zebra 7 relays at 1,000.
    pub marginal_fee: u64,
}

impl AttachOptions {
    /// The defaults, with this carrier.
    pub fn new(carrier: Carrier) -> Self {
        Self { carrier, decoys: false, marginal_fee: 5000 }
    }
}

/// Adds a clue to a PCZT for each output that pays one of `recipients` that has a clue key, and
/// returns the new PCZT.
///
/// This is for a wallet that builds its own transactions. A PCZT is a partially created Zcash
/// transaction, in the `pczt` crate's encoding, which passes through that crate's roles in turn.
///
/// 1. Ask [`Carrier::requirements`] for the fee and the padding, and build the PCZT with those. The
///    output to a clue-only recipient pays its [`Address::receiving_address`].
/// 2. Call this after the Constructor and before the IO Finalizer, since signatures cover the
///    clues. Call [`tag_change`](crate::tag_change) then too.
/// 3. Finalise, prove and sign as usual.
///
/// If no output needs a clue, the PCZT comes back unchanged.
///
/// # Errors
///
/// - [`PcztFinalised`](crate::ErrorCode::PcztFinalised) if it is called too late.
/// - [`InsufficientFee`](crate::ErrorCode::InsufficientFee) or
///   [`InsufficientPadding`](crate::ErrorCode::InsufficientPadding) if the PCZT was not built to
///   the carrier's requirements.
/// - [`InvalidPczt`](crate::ErrorCode::InvalidPczt) if it cannot be read, does not pay a recipient
///   that has a clue key, lacks that note's `rseed`, or would get a second OP_RETURN output.
/// - [`InvalidAddress`](crate::ErrorCode::InvalidAddress) if two recipients claim one output with
///   different clue keys, since one of those may be forged.
/// - [`WrongNetwork`](crate::ErrorCode::WrongNetwork) if a recipient is on another network.
/// - [`TooLarge`](crate::ErrorCode::TooLarge) if the PCZT has over 4 MB, or [`Carrier::OpReturn`]
///   would need over 16 clues.
pub fn attach_clues(
    pczt: &[u8],
    recipients: &[Address],
    options: &AttachOptions,
) -> Result<Vec<u8>> {
    let parsed = pczt_edit::open(pczt)?;
    let outputs = paid_outputs(&parsed, recipients, options.decoys)?;
    if outputs.is_empty() {
        return Ok(pczt.to_vec());
    }
    let attached = match options.carrier {
        Carrier::OpReturn => attach_op_return(parsed, &outputs)?,
        Carrier::Shielded => attach_shielded(parsed, &outputs)?,
    };
    check_fee(&attached, options.marginal_fee)?;
    pczt_edit::write(attached)
}

fn paid_outputs(pczt: &Pczt, recipients: &[Address], decoys: bool) -> Result<Vec<PaidOutput>> {
    let sapling = pczt
        .sapling()
        .outputs()
        .iter()
        .map(|output| (output.recipient().map(Receiver::Sapling), output.rseed()));
    let ironwood = pczt.ironwood().actions().iter().map(|action| action.output());
    let ironwood =
        ironwood.map(|output| (output.recipient().map(Receiver::Orchard), output.rseed()));
    let candidates: Vec<_> = sapling.chain(ironwood).collect();

    // By index, so that an output gets one clue however often its address is listed.
    let mut outputs = std::collections::BTreeMap::new();
    for (number, address) in (1..).zip(recipients) {
        let clue_key = address.clue_key();
        if clue_key.is_none() && !decoys {
            continue;
        }
        if !pczt_edit::is_for(pczt, address.network()) {
            return Err(error!(
                WrongNetwork,
                "wrong network: recipient {number} is for {}, and the PCZT is not",
                address.network()
            ));
        }
        let (receiving, mut paid) = (address.receiving_address(), false);
        let pays = |receiver: &Option<Receiver>| {
            receiver
                .as_ref()
                .is_some_and(|receiver| receiving.upstream().matches_receiver(receiver))
        };
        // An address that is paid in Ironwood has no claim on Sapling outputs, which are for another.
        let saplings = pczt.sapling().outputs().len();
        let is_in_ironwood = candidates[saplings..].iter().any(|(receiver, _)| pays(receiver));
        let first = if is_in_ironwood { saplings } else { 0 };
        for ((receiver, rseed), index) in candidates.iter().zip(0..=u16::MAX).skip(first) {
            if pays(receiver) {
                let rseed = rseed.ok_or_else(|| {
                    error!(InvalidPczt, "the output to recipient {number} has its rseed redacted")
                })?;
                let output = outputs.entry(index).or_insert(PaidOutput::new(None, rseed, index));
                if let Some(key) = clue_key
                    && output.clue_key.get_or_insert_with(|| key.clone()) != key
                {
                    return Err(two_keys(number));
                }
                paid = true;
            }
        }
        if !paid && clue_key.is_some() {
            return Err(error!(
                InvalidPczt,
                "the PCZT has no Ironwood or Sapling output that pays recipient {number}"
            ));
        }
    }
    Ok(outputs.into_values().collect())
}

/// Anyone can put another's receiver beside a key of their own. They would detect its payment, and its
/// owner would not.
pub(crate) fn two_keys(recipient: usize) -> Error {
    error!(
        InvalidAddress,
        "recipient {recipient} has an earlier one's receiver with another clue key, so one may be forged: pay them apart"
    )
}

fn attach_op_return(pczt: Pczt, outputs: &[PaidOutput]) -> Result<Pczt> {
    if pczt
        .transparent()
        .outputs()
        .iter()
        .any(|output| output.script_pubkey().first() == Some(&OP_RETURN))
    {
        return Err(error!(
            InvalidPczt,
            "the PCZT already has an OP_RETURN output, and nodes refuse a second"
        ));
    }
    pczt_edit::add_output(pczt, &op_return::op_return_script(outputs)?)
}

fn attach_shielded(mut pczt: Pczt, outputs: &[PaidOutput]) -> Result<Pczt> {
    let (first, actions) = (pczt.sapling().outputs().len(), pczt.ironwood().actions());
    let is_paid =
        |action: usize| outputs.iter().any(|output| usize::from(output.index) == first + action);
    let mut dummies: Vec<usize> = (0..actions.len())
        .filter(|&i| !is_paid(i) && is_dummy(&actions[i]) == Some(true))
        .collect();
    if dummies.len() < outputs.len() {
        let (needed, found) = (outputs.len(), dummies.len());
        let padded = actions.len() + needed - found;
        return Err(error!(
            InsufficientPadding,
            "{needed} clues need as many dummy Ironwood outputs, and the PCZT has {found}: pad its Ironwood bundle to {padded} actions"
        ));
    }
    let count = first + actions.len();
    for output in outputs {
        // At random, since taking them in order would skew where the pointers lead.
        let mut random = Xof::new("zcash-omr/carrier-action", &[&output.rseed[..]]);
        let dummy = dummies.remove(random.below(dummies.len() as u64) as usize);
        let mut note = shielded::encode(output, first + dummy, count);
        let out = note.split_off(580);
        pczt = pczt_edit::replace_ciphertexts(pczt, dummy, &EncCiphertext::Encrypted(note), &out)?;
    }
    Ok(pczt)
}

/// Whether an action's output is the builder's padding. A zero-value output can also be a message
/// to someone, which must not be overwritten, so this decrypts it: padding has an all-zero memo.
/// `None` if it has no value and does not decrypt, as a carrier does not.
pub(super) fn is_dummy(action: &pczt::orchard::Action) -> Option<bool> {
    let fields = action.output();
    if *fields.value() != Some(0) || fields.user_address().is_some() {
        return Some(false);
    }
    let nullifier = action.spend().nullifier();
    let rho = Rho::from_bytes(nullifier).into_option()?;
    let rseed = RandomSeed::from_bytes((*fields.rseed())?, &rho).into_option()?;
    let recipient =
        orchard::Address::from_raw_address_bytes(fields.recipient().as_ref()?).into_option()?;
    let note = Note::from_parts(recipient, NoteValue::from_raw(0), rho, rseed, NoteVersion::V3)
        .into_option()?;
    let output = Output {
        commitment: note.commitment().into(),
        ephemeral_key: *fields.ephemeral_key(),
        ciphertext: NoteBytesData(
            fields.enc_ciphertext().clone().into_encrypted()?.try_into().ok()?,
        ),
    };
    let (pk_d, esk) = (IronwoodDomain::get_pk_d(&note), IronwoodDomain::derive_esk(&note)?);
    let domain = IronwoodDomain::for_compact_action(&CompactAction::from_parts(
        Nullifier::from_bytes(nullifier).into_option()?,
        output.commitment,
        output.ephemeral_key(),
        output.enc_ciphertext_compact().0,
    ));
    let (_, _, memo) = try_output_recovery_with_pkd_esk(&domain, pk_d, esk, &output)?;
    Some(memo == [0; 512])
}

/// An action's output, as `zcash_note_encryption` wants it.
struct Output {
    commitment: ExtractedNoteCommitment,
    ephemeral_key: [u8; 32],
    ciphertext: NoteBytesData<580>,
}

impl ShieldedOutput<IronwoodDomain> for Output {
    fn ephemeral_key(&self) -> EphemeralKeyBytes {
        self.ephemeral_key.into()
    }

    fn cmstar(&self) -> &ExtractedNoteCommitment {
        &self.commitment
    }

    fn enc_ciphertext(&self) -> Option<&NoteBytesData<580>> {
        Some(&self.ciphertext)
    }

    fn enc_ciphertext_compact(&self) -> NoteBytesData<52> {
        NoteBytesData(*self.ciphertext.0.first_chunk().expect("the note comes before the memo"))
    }
}

fn check_fee(pczt: &Pczt, marginal_fee: u64) -> Result<()> {
    let (inputs, outputs) = (pczt.transparent().inputs(), pczt.transparent().outputs());
    let signed = |&(size, negative): &(u64, bool)| {
        if negative { -i128::from(size) } else { i128::from(size) }
    };
    let fee = inputs.iter().map(|input| i128::from(*input.value())).sum::<i128>()
        - outputs.iter().map(|output| i128::from(*output.value())).sum::<i128>()
        + signed(pczt.orchard().value_sum())
        + signed(pczt.ironwood().value_sum());
    let fee = fee.saturating_add(*pczt.sapling().value_sum());
    let shape = TransactionShape {
        transparent_input_bytes: inputs.len() * cost::STANDARD_INPUT_BYTES,
        transparent_output_bytes: outputs
            .iter()
            .map(|output| cost::output_bytes(output.script_pubkey().len()))
            .sum(),
        sapling_spends: pczt.sapling().spends().len(),
        sapling_outputs: pczt.sapling().outputs().len(),
        orchard_actions: pczt.orchard().actions().len(),
        ..TransactionShape::default()
    };
    let actions = shape.logical_actions(pczt.ironwood().actions().len(), 0);
    let needed = actions as i128 * i128::from(marginal_fee);
    if fee < needed {
        return Err(error!(
            InsufficientFee,
            "with its clues the transaction has {actions} ZIP 317 actions and needs a fee of {needed} zatoshis, but pays {fee}"
        ));
    }
    Ok(())
}
