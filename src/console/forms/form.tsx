import { useMutation } from "@tanstack/react-query";
import { ApiError } from "agw-edge/client";
import type { ReactNode } from "react";
import {
  type DefaultValues,
  type FieldValues,
  FormProvider,
  type Path,
  useForm,
} from "react-hook-form";
import { Button } from "../ui/button.tsx";
import { ErrorNotice } from "../ui/states.tsx";

export interface FormProps<Values extends FieldValues, Saved> {
  initial: Values;
  save(values: Values): Promise<Saved>;
  /** The form stays busy until what this gives has settled. */
  onSaved?(saved: Saved): unknown;
  submitLabel?: string;
  isDangerous?: boolean;
  /** More buttons, before the one that submits. */
  actions?: ReactNode;
  children?: ReactNode;
}

/** Saves once at a time, and shows a refusal both in full and at the fields that it names. */
export function Form<Values extends FieldValues, Saved>(
  props: FormProps<Values, Saved>,
): ReactNode {
  const { initial, save, onSaved, submitLabel = "Save", isDangerous, actions, children } = props;
  const form = useForm<Values>({ defaultValues: initial as DefaultValues<Values> });
  const saving = useMutation({
    mutationFn: save,
    onSuccess: (saved) => onSaved?.(saved),
    onError: markFields,
  });

  function markFields(error: Error): void {
    const problems = error instanceof ApiError ? Object.entries(error.errors) : [];

    for (const [path, messages] of problems) {
      const name = path.split(/[.[]/)[0] as Path<Values>;
      if (name in initial) {
        form.setError(name, { message: messages.join(" ") }, { shouldFocus: true });
      }
    }
  }

  return (
    <FormProvider {...form}>
      <form
        className="stack"
        noValidate
        onSubmit={form.handleSubmit((values) => saving.mutate(values))}
      >
        {children}
        <div className="form-footer stack tight">
          {saving.error && <ErrorNotice error={saving.error} />}
          <div className="row">
            {actions}
            <Button
              type="submit"
              look={isDangerous ? "danger" : "primary"}
              isBusy={saving.isPending}
            >
              {submitLabel}
            </Button>
          </div>
        </div>
      </form>
    </FormProvider>
  );
}

export function FormSection({
  title,
  hint,
  children,
}: {
  title: string;
  hint: string;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="form-section">
      <div>
        <h2>{title}</h2>
        <p className="hint">{hint}</p>
      </div>
      <div className="stack">{children}</div>
    </section>
  );
}
