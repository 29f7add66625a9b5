//! `bench directory`: one look-up in a directory on disk, of names of which every other one is listed.

use std::num::NonZero;

use anyhow::Result;
use leap::{Key, client, server};
use omr_ring::Xof;
use serde_json::{Value, json};
use zcash_omr::{
    Address, Keys, Network,
    directory::{LookUp, LookUpOptions},
};
use zcash_omr_protocol::directory::{MAX_NAMES, to_label};

use super::{Cost, on_threads, trial};
use crate::{
    directory::{
        Directory, Entry, QUERY_STEP,
        editor::{Editor, MAX_ENTRIES},
    },
    memory, sweep,
};

/// The entries take their addresses from this many, in turn.
const ADDRESSES: u128 = 509;

/// The options of `bench directory`.
#[derive(clap::Args)]
pub struct DirectoryArgs {
    /// Entries in the directory.
    #[arg(long, default_value_t = 1 << 18, value_parser = clap::value_parser!(u32).range(1..MAX_ENTRIES as i64))]
    entries: u32,
    /// Names in the look-up.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u32).range(1..=MAX_NAMES as i64))]
    names: u32,
    /// The detector's threads [default: every core].
    #[arg(long)]
    threads: Option<NonZero<usize>>,
}

/// Runs the benchmark.
pub fn directory(args: &DirectoryArgs) -> Result<Value> {
    let mut report = on_threads(args.threads, || look_up(args))?;
    report["oprf"] = oprf(args.names as usize)?;
    report["oprf_online_bytes"] = report["oprf"]["online_bytes"].clone();
    report["peak_memory_bytes"] = memory::peak().into();
    report["trial_decrypt_cpu_s"] = (trial::cpu_per_action() * f64::from(args.entries)).into();
    Ok(report)
}

fn look_up(args: &DirectoryArgs) -> Result<Value> {
    let (folder, network) = (tempfile::tempdir()?, Network::Main);
    let keys = Keys::from_seed(&rand::random::<[u8; 32]>(), network, 0)?;
    let addresses =
        (0..ADDRESSES).map(|index| keys.address(index)).collect::<Result<Vec<_>, _>>()?;
    let labels = addresses.iter().map(|address| to_label(&address.to_string()));
    let labels = labels.collect::<Result<Vec<_>, _>>()?;
    let name = |number: u32| format!("name {number}");
    let entry = |number: u32| Entry {
        name: name(number),
        label: labels[number as usize % labels.len()].clone(),
    };
    let import = |numbers: std::ops::Range<u32>| {
        let (entries, mut cost): (Vec<Entry>, _) = (numbers.map(entry).collect(), Cost::default());
        cost.measure(|| {
            let mut editor = Editor::open(folder.path(), Some(network))?;
            editor.set(&entries, false)?;
            editor.commit()
        })
        .map(|_| cost)
    };
    let (built, added) = (import(1..args.entries)?, import(0..1)?);

    let draw = |i: u32| rand::random_range(0..args.entries) + i % 2 * args.entries;
    let asked: Vec<u32> = (0..args.names).map(draw).collect();
    let names: Vec<String> = asked.iter().copied().map(name).collect();
    let directory = Directory::open(folder.path(), network);
    let (mut client, mut server, mut sizes) = (Cost::default(), Cost::default(), Vec::new());
    let mut options = LookUpOptions::default();
    options.batch = Some(names.len());
    let mut look_up = LookUp::new(network, &names, options, &mut rand::rng())?;
    while let Some(request) = look_up.request() {
        let reply = server.measure(|| match sizes.len() as u8 {
            0 => directory.start(crate::directory::batch_in(&request.body)?),
            QUERY_STEP => directory.query(&request.body.clone().into()).and_then(sweep::alone),
            step => directory.step(step, &request.body),
        })?;
        sizes.push(request.body.len() + reply.len());
        client.measure(|| look_up.respond(200, &reply))?;
    }
    let is_wrong = |&(&number, found): &(&u32, &Option<Address>)| {
        found.as_ref()
            != (number < args.entries).then(|| &addresses[number as usize % addresses.len()])
    };
    let found = look_up.addresses().expect("it ended well");
    let disk = std::fs::read_dir(folder.path().join("directory"))?;
    Ok(json!({
        "entries": args.entries,
        "names": args.names,
        "found": found.iter().flatten().count(),
        "wrong": asked.iter().zip(found).filter(is_wrong).count(),
        "total_bytes": sizes.iter().sum::<usize>(),
        "pir_bytes": sizes.last(),
        "server_cpu_s": server.cpu,
        "client_cpu_s": client.cpu,
        "import_cpu_s": built.cpu,
        "add_one_cpu_s": added.cpu,
        "disk_bytes": disk.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?,
    }))
}

/// Leap alone, for the paper's Table 4: each phase's time and bytes for one evaluation of a batch.
fn oprf(batch: usize) -> Result<Value> {
    const BATCHES: usize = 10;
    let mut random = Xof::new("bench/oprf", &[&rand::random::<[u8; 32]>()]);
    let (key, mut costs, mut bytes) =
        (Key::from_seed(&random.array()), [[Cost::default(); 2]; 4], [[0; 2]; 4]);
    for _ in 0..BATCHES {
        let inputs: Vec<[u8; 16]> = (0..batch).map(|_| random.array()).collect();
        let [[c0, s0], [c1, s1], [c2, s2], [c3, s3]] = &mut costs;
        let (offer, down0) = s0.measure(|| server::Offer::new(&mut random));
        let (client, up0) = c0.measure(|| client::Material::new(&down0, batch, &mut random))?;
        let server = s0.measure(|| offer.accept(batch, &up0))?;
        let (client, up1) = c1.measure(|| client.start(&inputs));
        let (server, down1) = s1.measure(|| server.subset_sum(&key, &up1))?;
        let (client, up2) = c1.measure(|| client.respond(&down1))?;
        let (server, down2) = s2.measure(|| server.respond(&up2))?;
        let (client, up3) = c2.measure(|| client.respond(&down2))?;
        let down3 = s3.measure(|| server.respond(&up3, &mut random))?;
        let outputs = c3.measure(|| client.finish(&down3))?;
        anyhow::ensure!(inputs.iter().map(|x| key.evaluate(x)).eq(outputs), "the OPRF is wrong");
        bytes = [[up0, down0], [up1, down1], [up2, down2], [up3, down3]]
            .map(|x| x.map(|x| x.len() / batch));
    }
    let mut report = json!({ "online_bytes": bytes[1..].as_flattened().iter().sum::<usize>() });
    for ((phase, costs), bytes) in
        ["preprocessing", "subset_sum", "ole", "rounding"].iter().zip(costs).zip(bytes)
    {
        let [client, server] =
            costs.map(|cost| (cost.cpu * 1e6 / (BATCHES * batch) as f64).round());
        report[phase] = json!({
            "client_us": client, "server_us": server, "client_bytes": bytes[0], "server_bytes": bytes[1],
        });
    }
    Ok(report)
}
