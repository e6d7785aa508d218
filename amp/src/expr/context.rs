//! What an expression may depend on besides its row: the seed, the clock and the hash map.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::{AmpId, BucketMap, Code, Error, Result};

/// An error or a warning that only the data can call for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Alert {
    /// With none, the request goes on and gains a warning.
    #[serde(skip)]
    pub code: Option<Code>,
    pub message: String,
}

/// Shared by all the steps of one request. Cheap to clone.
#[derive(Clone, Debug)]
pub struct RequestContext(Arc<Request>);

#[derive(Debug)]
struct Request {
    seed: u64,
    number: u64,
    clock_micros: i64,
    bucket_map: BucketMap,
    /// An expression has asked for the clock, the hash map or a random value.
    was_consulted: AtomicBool,
    /// How many clock readings the Parsing Engine and each AMP have taken.
    readings: OnceLock<Box<[AtomicI64]>>,
    /// Ordered, so that threads cannot change how they are listed.
    warnings: Mutex<BTreeSet<String>>,
}

impl RequestContext {
    /// `number` counts requests; `clock_micros` is the request's start, in UTC since 1970.
    pub fn new(seed: u64, number: u64, clock_micros: i64, bucket_map: BucketMap) -> RequestContext {
        RequestContext(Arc::new(Request {
            seed,
            number,
            clock_micros,
            bucket_map,
            was_consulted: AtomicBool::new(false),
            readings: OnceLock::new(),
            warnings: Mutex::default(),
        }))
    }

    pub fn clock_micros(&self) -> i64 {
        self.0.clock_micros
    }

    /// Whether any value so far may be another in another request.
    pub fn was_consulted(&self) -> bool {
        self.0.was_consulted.load(Ordering::Relaxed)
    }

    fn consult(&self) -> &Request {
        // Workers share the flag, so it is written only once.
        if !self.was_consulted() {
            self.0.was_consulted.store(true, Ordering::Relaxed);
        }
        &self.0
    }

    /// The same request, had it begun at another time.
    pub fn at(&self, clock_micros: i64) -> RequestContext {
        RequestContext::new(self.0.seed, self.0.number, clock_micros, self.0.bucket_map.clone())
    }

    /// The warnings that rows have raised so far.
    pub(crate) fn warnings(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The context of one step on one AMP, or with `None` in the Parsing Engine. Its random stream
    /// starts afresh, so make one for the whole step rather than one for each batch.
    pub fn for_step(&self, step: u64, amp: Option<AmpId>) -> EvalContext {
        EvalContext {
            request: self.clone(),
            step,
            slot: amp.map_or(0, |amp| amp.index() + 1),
            random: None,
        }
    }
}

/// One AMP, at the start of 1970.
impl Default for RequestContext {
    fn default() -> Self {
        RequestContext::new(0, 0, 0, BucketMap::new(1))
    }
}

/// The state of evaluation for one step on one AMP.
#[derive(Clone, Debug, Default)]
pub struct EvalContext {
    request: RequestContext,
    step: u64,
    /// 0 for the Parsing Engine, then the AMPs.
    slot: usize,
    random: Option<Box<ChaCha8Rng>>,
}

impl EvalContext {
    pub fn bucket_map(&self) -> &BucketMap {
        &self.request.consult().bucket_map
    }

    pub fn clock_micros(&self) -> i64 {
        self.request.consult().clock_micros
    }

    pub(super) fn raise(&self, Alert { code, message }: &Alert) -> Result<()> {
        if let Some(code) = code {
            return Err(Error::new(*code, message));
        }
        self.request.warnings().insert(message.clone());
        Ok(())
    }

    /// A stream keyed by seed, request, step and AMP, so that threads cannot change it.
    pub fn random(&mut self) -> &mut ChaCha8Rng {
        let request = self.request.consult();
        let words = [request.seed, request.number, self.step, self.slot as u64];
        self.random.get_or_insert_with(|| {
            let mut key = [0; 32];
            key.copy_from_slice(words.map(u64::to_le_bytes).as_flattened());
            Box::new(ChaCha8Rng::from_seed(key))
        })
    }

    /// Increasing clock readings. AMPs take turns at the microseconds, so no two readings of a
    /// request are equal and none depends on thread timing.
    pub(super) fn read_clock(&self, count: usize) -> impl Iterator<Item = i64> + use<> {
        let request = self.request.consult();
        let slots = request.bucket_map.amps() + 1;
        let slot = self.slot % slots;
        let readings =
            request.readings.get_or_init(|| (0..slots).map(|_| AtomicI64::new(0)).collect());
        let first = readings[slot].fetch_add(count as i64, Ordering::Relaxed);
        let start = request.clock_micros + slot as i64;
        (first..first + count as i64).map(move |reading| start + reading * slots as i64)
    }
}
