//! Which items of a script run: the open `.IF` blocks, and the label that a `.GOTO` seeks.

use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub struct Flow {
    blocks: Vec<Block>,
    sought: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Block {
    Running,
    /// No branch has held so far.
    Waiting,
    /// A branch has run, or the whole block is being skipped.
    Done,
}

impl Flow {
    pub fn runs(&self) -> bool {
        self.sought.is_none() && self.blocks.last().is_none_or(|block| *block == Block::Running)
    }

    /// `holds` is `None` if the condition could not be read, and then no branch runs.
    pub fn open(&mut self, holds: Option<bool>) {
        self.blocks.push(match holds.filter(|_| self.runs()) {
            Some(true) => Block::Running,
            Some(false) => Block::Waiting,
            None => Block::Done,
        });
    }

    /// `.ELSEIF` or `.ELSE`.
    pub fn branch(&mut self, holds: bool) -> Result<()> {
        let block = self.blocks.last_mut().ok_or_else(no_block)?;
        *block = match (*block, holds) {
            (Block::Waiting, true) => Block::Running,
            (Block::Waiting, false) => Block::Waiting,
            _ => Block::Done,
        };
        Ok(())
    }

    pub fn close(&mut self) -> Result<()> {
        self.blocks.pop().map(drop).ok_or_else(no_block)
    }

    pub fn seek(&mut self, label: &str) {
        self.sought = Some(label.to_owned());
    }

    pub fn pass(&mut self, label: &str) {
        if self.sought.take_if(|sought| sought.eq_ignore_ascii_case(label)).is_some() {
            self.blocks.fill(Block::Running);
        }
    }

    /// At the end of a script, fails if part of it was skipped for want of a label or an `.ENDIF`.
    pub fn finish(&mut self) -> Result<()> {
        let Self { blocks, sought } = std::mem::take(self);
        match sought {
            Some(label) => Err(Error::syntax(format!("no .LABEL {label} follows .GOTO {label}"))
                .with_hint(".GOTO only skips forward.")),
            None if blocks.is_empty() => Ok(()),
            None => Err(Error::syntax("an .IF has no .ENDIF")),
        }
    }
}

fn no_block() -> Error {
    Error::syntax("no .IF block is open")
        .with_hint("A block starts with an .IF whose line ends at THEN.")
}
