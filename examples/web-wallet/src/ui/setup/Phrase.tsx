/** Backing up a new recovery phrase. */

import { signal } from "@preact/signals";
import { useState } from "preact/hooks";
import { Doorway, Notice } from "../parts/display";
import { Field, Form } from "../parts/forms";
import { useTask } from "../parts/useTask";

interface PhraseProps {
  phrase: string;
  onDone(): void;
  onBack(): void;
}

const WORDS_ASKED = 3;

export function Words({ phrase }: { phrase: string }) {
  return (
    // A browser's translation would change the words, and send them to a server.
    <ol class="words" aria-label="Recovery phrase" translate={false}>
      {phrase.split(" ").map((word) => (
        <li>{word}</li>
      ))}
    </ol>
  );
}

export function ShowPhrase({ phrase, onDone, onBack }: PhraseProps) {
  return (
    <Doorway
      title="Your recovery phrase"
      lead="Write these words down in order, with today's date. They are the only way to restore this wallet."
    >
      <Form
        task={useTask()}
        action="I have written it down"
        onSubmit={async () => onDone()}
        onBack={onBack}
      >
        <Words phrase={phrase} />
        <Notice tone="warn">Anyone who has these words can spend your funds.</Notice>
      </Form>
    </Doorway>
  );
}

export function CheckPhrase({ phrase, onDone, onBack }: PhraseProps) {
  const words = phrase.split(" ");
  const share = words.length / WORDS_ASKED;
  const [questions] = useState(() =>
    Array.from({ length: WORDS_ASKED }, (_, part) => ({
      index: Math.floor((part + Math.random()) * share),
      answer: signal(""),
    })),
  );

  async function check(): Promise<void> {
    for (const { index, answer } of questions) {
      if (answer.value.trim().toLowerCase() !== words[index]) {
        throw new Error(`Word ${String(index + 1)} is not right. Go back and check your copy.`);
      }
    }
    onDone();
  }

  return (
    <Doorway title="Check your copy" lead="Enter these words from what you wrote down.">
      <Form task={useTask()} action="Continue" onSubmit={check} onBack={onBack}>
        {questions.map(({ index, answer }) => (
          <Field key={index} label={`Word ${String(index + 1)}`} kind="code" value={answer} />
        ))}
      </Form>
    </Doorway>
  );
}
