import type { Answer, Question } from "agw-edge/client";
import { MessageCircleQuestion } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { Button } from "../../ui/button.tsx";
import { Check, FieldGroup, toggled } from "../../ui/check.tsx";

interface Reply {
  chosen: string[];
  typed: string;
}

interface Props {
  questions: Question[];
  onAnswer(answer: Answer): void;
}

export function Questions({ questions, onAnswer }: Props): ReactNode {
  const [replies, setReplies] = useState<(Reply & { asked: Question })[]>(() =>
    questions.map((asked) => ({ asked, chosen: [], typed: "" })),
  );

  const answers = Object.fromEntries(
    replies.map(({ asked, chosen, typed }) => [
      asked.question,
      [...chosen, typed.trim()].filter(Boolean).join(", "),
    ]),
  );

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        onAnswer({ answers });
      }}
    >
      <h2 className="row">
        <MessageCircleQuestion />
        The agent asks
      </h2>
      {replies.map((reply, place) => (
        <QuestionField
          key={reply.asked.question}
          {...reply}
          onReply={(change) => setReplies(replies.with(place, { ...reply, ...change }))}
        />
      ))}
      <div className="row">
        <Button type="submit" look="primary" disabled={Object.values(answers).includes("")}>
          Answer
        </Button>
        <Button look="quiet" onClick={() => onAnswer({ cancelled: true })}>
          Skip
        </Button>
      </div>
    </form>
  );
}

function QuestionField({
  asked,
  chosen,
  typed,
  onReply,
}: Reply & { asked: Question; onReply(reply: Reply): void }): ReactNode {
  const { question, options, multiSelect } = asked;
  const name = useId();

  return (
    <FieldGroup label={question}>
      <div className="check-list">
        {options.map(({ label, description }) => (
          <Check
            key={label}
            type={multiSelect ? "checkbox" : "radio"}
            name={name}
            label={label}
            hint={description}
            checked={chosen.includes(label)}
            onChange={() =>
              onReply(
                multiSelect
                  ? { chosen: toggled(chosen, label), typed }
                  : { chosen: [label], typed: "" },
              )
            }
          />
        ))}
      </div>
      <input
        className="input"
        aria-label={`Your own answer to: ${question}`}
        placeholder="Or your own answer"
        value={typed}
        onChange={({ target }) =>
          onReply({ chosen: multiSelect ? chosen : [], typed: target.value })
        }
      />
    </FieldGroup>
  );
}
