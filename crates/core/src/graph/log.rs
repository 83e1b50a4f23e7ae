//! A graph's checkpoints, writes and values, read from a history and added to as the graph runs.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{pool::Pool, view};
use crate::{
    history::{Chunk, DICTIONARY_BYTES, DamagedLog, History, Record},
    id::{MessageId, Seq},
    json::Object,
};

/// `thread` is LangGraph's id for one, or empty for the thread that holds the log. `ns` is empty for the root graph.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    #[serde(default)]
    pub thread: String,
    #[serde(default)]
    pub ns: String,
    pub id: String,
    pub parent: Option<String>,
    /// All that LangGraph keeps in one, but for its id and its channels' values.
    pub checkpoint: Value,
    pub metadata: Value,
    /// By channel.
    pub values: Object,
}

/// What one task has written, in the step that follows a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Writes {
    #[serde(default)]
    pub thread: String,
    #[serde(default)]
    pub ns: String,
    pub checkpoint: String,
    pub task: String,
    #[serde(default)]
    pub path: String,
    /// An index, a channel and a value. A later write takes the place of an earlier one only at a negative index.
    pub writes: Vec<(i64, String, Value)>,
}

/// Selects checkpoints. What is `None` selects all.
#[derive(Debug, Default, Deserialize)]
pub struct Query {
    pub thread: Option<String>,
    pub ns: Option<String>,
    pub id: Option<String>,
    pub before: Option<String>,
    /// What their metadata must hold.
    pub filter: Option<Value>,
    pub limit: Option<usize>,
}

#[derive(Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
    /// A task, a channel and a value, in the order in which LangGraph applies them.
    pub writes: Vec<(String, String, Value)>,
}

/// One line of the log. Its values are packed.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step<'a> {
    #[serde(borrow)]
    Node(&'a RawValue),
    Checkpoint(Checkpoint),
    Writes(Writes),
    /// The state, as the graph has shown it.
    Values(Value),
    /// The keys of the state that the graph leaves out of its output.
    Hidden(Vec<String>),
    /// The thread's copy of the state's message with the first id has the second.
    Alias(MessageId, MessageId),
    /// Forgets all of one of LangGraph's threads.
    Forgotten(String),
}

/// A checkpoint's id, thread and namespace. Ids sort by time.
type Key = (String, String, String);

/// A write's path, channel and value, by its task and index.
type Written = BTreeMap<(String, i64), (String, String, Value)>;

#[derive(Default)]
pub struct Log {
    pool: Pool,
    checkpoints: BTreeMap<Key, Checkpoint>,
    writes: HashMap<Key, Written>,
    values: Option<Value>,
    hidden: Vec<String>,
    aliases: HashMap<MessageId, MessageId>,
    /// The end of the lines before the open chunk's.
    dictionary: Vec<u8>,
    open: Vec<u8>,
    /// Where the latest chunk stands that holds a checkpoint or a write.
    pub stepped_at: Seq,
    /// Where the latest chunk stands that holds a checkpoint of the root graph.
    pub checkpointed_at: Seq,
    /// Where the latest chunk stands that holds an update of a state, of any graph.
    pub updated_at: Seq,
    /// See [`Chunk::heard`].
    pub heard: Seq,
}

impl Checkpoint {
    pub fn is_root(&self) -> bool {
        self.thread.is_empty() && self.ns.is_empty()
    }

    fn versions(&self) -> &Value {
        &self.checkpoint["channel_versions"]
    }
}

impl Writes {
    fn key(&self) -> Key {
        (self.checkpoint.clone(), self.thread.clone(), self.ns.clone())
    }
}

impl Log {
    /// `history` begins where the thread does. What is added goes into a new chunk.
    pub fn read(history: &History) -> Result<Self, DamagedLog> {
        let mut log = Self::default();
        for entry in history.entries() {
            let Record::Graph(chunk) = &entry.record else { continue };
            let lines = chunk.lines(&log.dictionary)?;
            for line in lines.lines() {
                let step = serde_json::from_str(line).map_err(|_| DamagedLog)?;
                log.note_place(&step, entry.seq);
                log.apply(step);
            }
            (log.open, log.heard) = (lines.into_bytes(), chunk.heard);
            log.close_chunk();
        }
        Ok(log)
    }

    /// What a client sees of the state. `None` until the graph has shown one.
    pub fn values(&self) -> Result<Option<Value>, DamagedLog> {
        Ok(self.whole_values()?.map(|whole| self.without_hidden(whole)))
    }

    pub fn whole_values(&self) -> Result<Option<Value>, DamagedLog> {
        self.values.as_ref().map(|values| self.view_of(values)).transpose()
    }

    pub(super) fn view_of(&self, packed: &Value) -> Result<Value, DamagedLog> {
        self.pool.unpack(packed).map(view)
    }

    pub fn without_hidden(&self, mut values: Value) -> Value {
        if let Value::Object(values) = &mut values {
            values.retain(|key, _| !self.hidden.contains(key));
        }
        values
    }

    /// Newest first.
    pub fn list(&self, query: &Query) -> Result<Vec<Found>, DamagedLog> {
        let unpacked = |(key, stored): (&Key, &Checkpoint)| {
            let mut checkpoint = stored.clone();
            checkpoint.values.values_mut().try_for_each(|value| self.pool.unpack(value).map(|whole| *value = whole))?;
            let mut writes = Vec::from_iter(self.writes.get(key).into_iter().flatten());
            writes.sort_by_key(|(_, (path, ..))| path);
            let writes = writes
                .into_iter()
                .map(|((task, _), (_, channel, value))| Ok((task.clone(), channel.clone(), self.pool.unpack(value)?)));
            Ok(Found { checkpoint, writes: writes.collect::<Result<_, _>>()? })
        };
        self.matching(query).take(query.limit.unwrap_or(usize::MAX)).map(unpacked).collect()
    }

    pub fn has_checkpoint(&self, id: &str) -> bool {
        self.checkpoints.values().any(|it| it.id == id)
    }

    /// The id of the root graph's latest checkpoint.
    pub fn latest(&self) -> Option<&str> {
        self.root_checkpoints().next_back().map(|it| it.id.as_str())
    }

    /// Oldest first. Their values are packed.
    pub(super) fn root_checkpoints(&self) -> impl DoubleEndedIterator<Item = &Checkpoint> {
        self.checkpoints.values().filter(|it| it.is_root())
    }

    /// The id of the thread's copy of a message in the state.
    pub fn copy_of(&self, id: MessageId) -> MessageId {
        self.aliases.get(&id).cloned().unwrap_or(id)
    }

    /// The view of what the task of `writes` has written to a channel before.
    pub fn written_before(&self, writes: &Writes, channel: &str) -> Result<Option<Value>, DamagedLog> {
        let mut earlier = self.writes.get(&writes.key()).into_iter().flatten();
        let found = earlier.find(|((task, _), (_, to, _))| *task == writes.task && to == channel);
        found.map(|(_, (.., value))| self.view_of(value)).transpose()
    }

    /// A channel that it leaves out has the value that it had in the parent, if its version is the same.
    pub fn put_checkpoint(&mut self, mut new: Checkpoint) {
        new.values.values_mut().for_each(|value| *value = self.pack(value));
        let (thread, ns) = (Some(new.thread.clone()), Some(new.ns.clone()));
        if let Some((_, parent)) =
            self.matching(&Query { thread, ns, id: new.parent.clone(), ..Query::default() }).next()
        {
            for (channel, value) in &parent.values {
                if new.versions().get(channel).is_some_and(|version| *version == parent.versions()[channel]) {
                    new.values.entry(channel).or_insert_with(|| value.clone());
                }
            }
        }
        self.add(Step::Checkpoint(new));
    }

    pub fn put_writes(&mut self, mut new: Writes) {
        new.writes.iter_mut().for_each(|(.., value)| *value = self.pack(value));
        self.add(Step::Writes(new));
    }

    pub fn put_values(&mut self, values: &Value) {
        let packed = self.pack(values);
        if self.values.as_ref() != Some(&packed) {
            self.add(Step::Values(packed));
        }
    }

    pub fn put_hidden(&mut self, keys: Vec<String>) {
        if keys != self.hidden {
            self.add(Step::Hidden(keys));
        }
    }

    pub fn put_alias(&mut self, id: MessageId, copy: MessageId) {
        self.add(Step::Alias(id, copy));
    }

    pub fn forget(&mut self, thread: String) {
        self.add(Step::Forgotten(thread));
    }

    /// All that has been added since the log was read, or since [`Self::close_chunk`].
    pub fn open_chunk(&self, heard: Seq) -> Chunk {
        Chunk::new(&self.dictionary, &self.open, heard)
    }

    pub fn open_bytes(&self) -> usize {
        self.open.len()
    }

    /// For when the open chunk has been stored as it is.
    pub fn close_chunk(&mut self) {
        self.dictionary.append(&mut self.open);
        self.dictionary.drain(..self.dictionary.len().saturating_sub(DICTIONARY_BYTES));
    }

    fn note_place(&mut self, step: &Step<'_>, chunk: Seq) {
        if let Step::Checkpoint(_) | Step::Writes(_) = step {
            self.stepped_at = chunk;
        }
        if let Step::Checkpoint(it) = step
            && it.is_root()
        {
            self.checkpointed_at = chunk;
        }
        if let Step::Checkpoint(it) = step
            && it.metadata["source"] == "update"
        {
            self.updated_at = chunk;
        }
    }

    fn matching<'a>(&'a self, query: &Query) -> impl Iterator<Item = (&'a Key, &'a Checkpoint)> {
        let is = |wanted: &Option<String>, found: &String| wanted.as_ref().is_none_or(|wanted| wanted == found);
        let wanted = query.filter.clone().map(view).unwrap_or_default();
        let has_metadata = move |found: &Value| {
            wanted.as_object().into_iter().flatten().all(|(key, value)| view(found[key].clone()) == *value)
        };
        self.checkpoints.iter().rev().filter(move |(_, it)| {
            is(&query.thread, &it.thread)
                && is(&query.ns, &it.ns)
                && is(&query.id, &it.id)
                && query.before.as_ref().is_none_or(|before| it.id < *before)
                && has_metadata(&it.metadata)
        })
    }

    fn pack(&mut self, value: &Value) -> Value {
        let known = self.pool.nodes().len();
        let packed = self.pool.pack(value);
        for node in &self.pool.nodes()[known..] {
            [br#"{"node":"#, node.as_bytes(), b"}\n"].iter().for_each(|piece| self.open.extend_from_slice(piece));
        }
        packed
    }

    fn add(&mut self, step: Step<'_>) {
        serde_json::to_writer(&mut self.open, &step).expect("steps have only text keys, so they are always JSON");
        self.open.push(b'\n');
        self.apply(step);
    }

    fn apply(&mut self, step: Step<'_>) {
        match step {
            Step::Node(node) => self.pool.add(node.get()),
            Step::Checkpoint(new) => {
                _ = self.checkpoints.insert((new.id.clone(), new.thread.clone(), new.ns.clone()), new)
            }
            Step::Writes(new) => {
                let written = self.writes.entry(new.key()).or_default();
                for (index, channel, value) in new.writes {
                    let place = (new.task.clone(), index);
                    if index < 0 || !written.contains_key(&place) {
                        written.insert(place, (new.path.clone(), channel, value));
                    }
                }
            }
            Step::Values(values) => self.values = Some(values),
            Step::Hidden(keys) => self.hidden = keys,
            Step::Alias(id, copy) => _ = self.aliases.insert(id, copy),
            Step::Forgotten(gone) => {
                self.checkpoints.retain(|(_, thread, _), _| *thread != gone);
                self.writes.retain(|(_, thread, _), _| *thread != gone);
            }
        }
    }
}
