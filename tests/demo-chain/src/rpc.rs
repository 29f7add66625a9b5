//! JSON-RPC methods, with Zebra 7's shapes and error codes, and the demo's own.

use incrementalmerkletree::Hashable;
use incrementalmerkletree::frontier::{CommitmentTree, Frontier};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use zcash_primitives::merkle_tree::{HashSer, write_commitment_tree};
use zcash_primitives::transaction::{Transaction, TxId};
use zcash_protocol::value::MAX_MONEY;

use crate::{DemoChain, Orphans, Refusal, RpcError};
use crate::{block::IN_MEMORY, consensus::BRANCH, faucet, ledger::Ledger};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const MISC: i64 = -1;
const INVALID_ADDRESS_OR_KEY: i64 = -5;
const INVALID_PARAMETER: i64 = -8;
const DESERIALIZATION: i64 = -22;
const VERIFY: i64 = -25;

// Limits on one call, since the chain lives in memory and a row takes about 3.4 kB.
const MAX_BLOCKS: u64 = 100_000;
const MAX_SYNTHETIC_ROWS: u64 = 1 << 19;

type Answer<T = Value> = Result<T, RpcError>;

/// Answers the body of an HTTP request: one call, or a batch.
pub(crate) fn answer(chain: &DemoChain, body: &[u8]) -> Value {
    let one = |request: &Value| {
        let answer = match request["method"].as_str() {
            Some(method) => call(chain, method, &request["params"]),
            None => Err(error(INVALID_REQUEST, "Invalid request")),
        };
        reply(&request["id"], answer)
    };
    match serde_json::from_slice(body) {
        Ok(Value::Array(batch)) if !batch.is_empty() => batch.iter().map(one).collect(),
        Ok(request) => one(&request),
        Err(_) => reply(&Value::Null, Err(error(PARSE_ERROR, "Parse error"))),
    }
}

fn reply(id: &Value, answer: Answer) -> Value {
    let mut reply = json!({"jsonrpc": "2.0", "id": id});
    match answer {
        Ok(result) => reply["result"] = result,
        Err(RpcError { code, message }) => {
            reply["error"] = json!({"code": code, "message": message});
        }
    }
    reply
}

fn call(chain: &DemoChain, method: &str, params: &Value) -> Answer {
    match method {
        "getblockchaininfo" => Ok(blockchain_info(&chain.ledger())),
        "getblockcount" => Ok(chain.height().into()),
        "getbestblockhash" => Ok(chain.ledger().tip().hash().to_string().into()),
        "getblockhash" => block_hash(chain, number(&params[0], u32::MAX.into())? as u32),
        "getblock" => raw_block(&chain.ledger(), params),
        "z_gettreestate" => tree_state(&mut chain.ledger(), &params[0]),
        "sendrawtransaction" => send(chain, &bytes(&params[0])?),
        "generate" => (0..number(&params[0], MAX_BLOCKS)?)
            .map(|_| block_hash(chain, chain.mine_mempool()))
            .collect(),
        "invalidateblock" => invalidate(&mut chain.ledger(), text(&params[0])?),
        "getrawmempool" => Ok(chain.mempool().iter().map(TxId::to_string).collect()),
        "getrawtransaction" => raw_transaction(&chain.ledger(), params),
        "getstandardfee" => match chain.ledger().settings.standard_fee {
            Some(fee) => Ok(json!({"standard_fee": fee, "version": 0})),
            None => Err(no_such_method()),
        },
        _ => demo_call(chain, method, params),
    }
}

/// The methods that no node has.
fn demo_call(chain: &DemoChain, method: &str, params: &Value) -> Answer {
    let first = &params[0];
    match method {
        "demo_pay" => {
            let payment = parsed(first, "{address, amount, memo?, carrier?, pool?}")?;
            from_faucet(chain.pay(&payment), INVALID_PARAMETER)
        }
        "demo_fund" => {
            let (address, zatoshis) = (text(first)?, number(&params[1], MAX_MONEY)?);
            from_faucet(faucet::fund(chain, address, zatoshis), INVALID_ADDRESS_OR_KEY)
        }
        "demo_draft" => {
            let request = parsed(first, "{uri, carrier, decoys?}")?;
            from_faucet(faucet::draft(chain, &request), INVALID_PARAMETER)
        }
        "demo_sendUnproved" => from_faucet(faucet::send_unproved(chain, &bytes(first)?), VERIFY),
        "demo_mineSynthetic" => {
            Ok(chain.mine_synthetic(number(first, MAX_SYNTHETIC_ROWS)? as usize).into())
        }
        "demo_mineEmpty" => Ok(chain.mine_empty(number(first, MAX_BLOCKS)? as u32).into()),
        "demo_holdMining" => {
            chain.hold_mining();
            Ok(chain.height().into())
        }
        "demo_resumeMining" => Ok(chain.resume_mining().into()),
        "demo_dropTransaction" => Ok(chain.drop_transaction(&txid(first)?).into()),
        "demo_expiryHeight" => {
            Ok(u32::from(transaction(&chain.ledger(), first)?.expiry_height()).into())
        }
        "demo_reorg" => {
            let orphans: Orphans = parsed(&params[1], r#""mempool" or "drop""#)?;
            Ok(chain.reorg(number(first, chain.height().into())? as u32, orphans).into())
        }
        "demo_setTime" => {
            chain.set_time(parsed(first, "seconds since 1970, or null")?);
            Ok(Value::Null)
        }
        "demo_setStandardFee" => {
            chain.set_standard_fee(parsed(first, "zatoshis, or null")?);
            Ok(Value::Null)
        }
        "demo_checkProofs" => {
            chain.set_checks_proofs(parsed(first, "true or false")?);
            Ok(Value::Null)
        }
        _ => Err(no_such_method()),
    }
}

fn blockchain_info(ledger: &Ledger) -> Value {
    let branch = format!("{:08x}", u32::from(BRANCH));
    json!({
        "chain": "test", // As Zebra says on regtest.
        "blocks": ledger.height(),
        "headers": ledger.height(),
        "estimatedheight": ledger.height(),
        "bestblockhash": ledger.tip().hash().to_string(),
        "upgrades": {&branch: {"name": "NU7", "activationheight": 1, "status": "active"}},
        "consensus": {"chaintip": branch, "nextblock": branch},
        "syntheticrows": ledger.synthetic_rows(),
    })
}

fn block_hash(chain: &DemoChain, height: u32) -> Answer {
    match chain.ledger().block(height) {
        Some(block) => Ok(block.hash().to_string().into()),
        None => Err(error(MISC, "Provided index is greater than the current tip")),
    }
}

fn raw_block(ledger: &Ledger, params: &Value) -> Answer {
    if params[1] != 0 {
        return Err(error(INVALID_PARAMETER, "only verbosity 0 is served"));
    }
    let block = ledger.block(locate(ledger, &params[0])?).expect("located");
    Ok(hex::encode(&block.bytes).into())
}

fn tree_state(ledger: &mut Ledger, block: &Value) -> Answer {
    let height = locate(ledger, block)?;
    let header = &ledger.block(height).expect("located").header;
    let mut state = json!({
        "hash": header.hash().to_string(),
        "height": height,
        "time": header.time,
        "sapling": {"commitments": {}},
        "orchard": {"commitments": {}},
    });
    // No pool is active in the genesis block.
    if height > 0 {
        let trees = ledger.trees(height);
        let mut sapling_root = trees.sapling.root().to_bytes();
        sapling_root.reverse();
        state["sapling"] = commitments(&trees.sapling, sapling_root);
        state["orchard"] = commitments(&trees.orchard, trees.orchard.root().to_bytes());
        state["ironwood"] = commitments(&trees.ironwood, trees.ironwood.root().to_bytes());
    }
    Ok(state)
}

fn commitments<H: Hashable + HashSer + Clone>(tree: &Frontier<H, 32>, root: [u8; 32]) -> Value {
    let mut bytes = Vec::new();
    write_commitment_tree(&CommitmentTree::from_frontier(tree), &mut bytes).expect(IN_MEMORY);
    json!({"commitments": {"finalRoot": hex::encode(root), "finalState": hex::encode(bytes)}})
}

fn send(chain: &DemoChain, bytes: &[u8]) -> Answer {
    let transaction =
        Transaction::read(bytes, BRANCH).map_err(|cause| error(DESERIALIZATION, cause))?;
    let txid = transaction.txid();
    chain.submit(transaction).map_err(|refusal| match refusal {
        Refusal::InMempool | Refusal::Mined => error(MISC, refusal),
        Refusal::NonStandard | Refusal::Conflict => error(VERIFY, refusal),
        _ => error(
            VERIFY,
            format!(
                "failed to validate tx: {txid}, error: transaction did not pass consensus \
                 validation: {refusal}"
            ),
        ),
    })?;
    Ok(txid.to_string().into())
}

fn raw_transaction(ledger: &Ledger, params: &Value) -> Answer {
    if !params[1].is_null() && params[1] != 0 {
        return Err(error(INVALID_PARAMETER, "only verbosity 0 is served"));
    }
    let mut bytes = Vec::new();
    transaction(ledger, &params[0])?.write(&mut bytes).expect(IN_MEMORY);
    Ok(hex::encode(bytes).into())
}

fn transaction(ledger: &Ledger, id: &Value) -> Answer<Transaction> {
    (ledger.transaction(&txid(id)?)).ok_or_else(|| {
        error(INVALID_ADDRESS_OR_KEY, "Transaction not found in mempool or best chain")
    })
}

/// The faucet's result, or its failure with every cause.
fn from_faucet(result: anyhow::Result<impl Serialize>, code: i64) -> Answer {
    result.map(|value| json!(value)).map_err(|cause| error(code, format!("{cause:#}")))
}

fn invalidate(ledger: &mut Ledger, hash: &str) -> Answer {
    let parent = (ledger.height_of(hash).and_then(|h| h.checked_sub(1)))
        .ok_or_else(|| error(MISC, "no block after the genesis block has this hash"))?;
    ledger.rewind(parent);
    Ok(Value::Null)
}

/// The height of a block named by its hash, or by its height in a string.
fn locate(ledger: &Ledger, block: &Value) -> Answer<u32> {
    let name = text(block)?;
    let (height, code) = match name.len() {
        64 => (ledger.height_of(name), INVALID_ADDRESS_OR_KEY),
        _ => (name.parse().ok(), INVALID_PARAMETER),
    };
    (height.filter(|&height| height <= ledger.height()))
        .ok_or_else(|| error(code, "Block not found"))
}

fn text(param: &Value) -> Answer<&str> {
    (param.as_str()).ok_or_else(|| error(INVALID_PARAMS, "expected a string"))
}

fn bytes(param: &Value) -> Answer<Vec<u8>> {
    hex::decode(text(param)?)
        .map_err(|cause| error(DESERIALIZATION, format!("expected hex: {cause}")))
}

fn txid(param: &Value) -> Answer<TxId> {
    let mut id: [u8; 32] = hex::FromHex::from_hex(text(param)?)
        .map_err(|_| error(INVALID_ADDRESS_OR_KEY, "expected a transaction's id in hex"))?;
    id.reverse();
    Ok(TxId::from_bytes(id))
}

fn parsed<T: DeserializeOwned>(param: &Value, form: &str) -> Answer<T> {
    T::deserialize(param)
        .map_err(|cause| error(INVALID_PARAMS, format!("expected {form}: {cause}")))
}

fn no_such_method() -> RpcError {
    error(METHOD_NOT_FOUND, "Method not found")
}

fn number(param: &Value, max: u64) -> Answer<u64> {
    (param.as_u64().filter(|&number| number <= max))
        .ok_or_else(|| error(INVALID_PARAMS, format!("expected a number from 0 to {max}")))
}

fn error(code: i64, message: impl ToString) -> RpcError {
    RpcError { code, message: message.to_string() }
}
