//! Continues a prompt with GPT-2.

#![forbid(unsafe_code)]

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use gpt2::{Decoder, ModelFiles};
use streamexecutor::Device;
use streamexecutor::half::f16;

/// Continues a prompt with GPT-2, always taking the likeliest token.
#[derive(Parser)]
struct Options {
    /// The text to continue
    prompt: String,
    /// The most tokens to add
    #[arg(long, value_name = "N", default_value_t = 64)]
    tokens: usize,
    /// A model on the Hugging Face hub, or a folder with config.json, tokenizer.json and
    /// model.safetensors
    #[arg(long, value_name = "ID_OR_FOLDER", default_value = "distilbert/distilgpt2")]
    model: String,
    /// Store the weights in 16 bits
    #[arg(long)]
    f16: bool,
    /// Where to run, such as host, opencl:1 or cuda:0 [default: the best device]
    #[arg(long)]
    device: Option<String>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn run(options: &Options) -> Result<()> {
    // Whatever can be refused is refused before the weights are downloaded.
    let device = options.device.as_deref().map_or_else(Device::best, Device::open)?;
    let files = ModelFiles::open(&options.model)?;
    let (config, tokenizer) = (files.config()?, files.tokenizer()?);
    let prompt = tokenizer.encode_prompt(&options.prompt, config.context)?;
    let mut decoder = files.with_checkpoint(|checkpoint| match options.f16 {
        true => Decoder::new::<f16>(&device, &config, checkpoint),
        false => Decoder::new::<f32>(&device, &config, checkpoint),
    })?;

    show(&options.prompt)?;
    let (&last, earlier) = prompt.split_last().expect("an empty prompt has been refused");
    let start = Instant::now();
    decoder.feed(earlier)?;

    let (mut token, mut text, mut times) = (last, tokenizer.stream(), Vec::new());
    let limit = options.tokens.min(decoder.room());
    while times.len() < limit {
        token = decoder.predict(token)?;
        times.push(Instant::now());
        if Some(token) == config.end_of_text {
            break;
        }
        show(&text.push(token)?)?;
    }
    show(&(text.rest()? + "\n"))?;

    if limit < options.tokens && decoder.room() == 0 {
        eprintln!("stopped early: the model's context of {} tokens is full", config.context);
    }
    if let Some(&first) = times.first()
        && !earlier.is_empty()
    {
        let (count, seconds) = (prompt.len(), (first - start).as_secs_f64());
        eprintln!("read a prompt of {count} tokens in {:.1} ms", 1e3 * seconds);
    }
    // The first token waits for the prompt, so the clock starts when it arrives.
    if let [first, .., last] = times[..] {
        let each: Duration = (last - first).div_f64((times.len() - 1) as f64);
        let (count, rate, name) = (times.len(), 1.0 / each.as_secs_f64(), &device.info().name);
        eprintln!("{count} tokens, {rate:.1} tokens per second on {name}");
    }
    Ok(())
}

fn show(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}
