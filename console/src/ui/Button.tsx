import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  variant?: "plain" | "primary" | "danger" | "quiet";
  /** Like `disabled`, but it keeps the focus. */
  busy?: boolean;
}

export function Button({ variant = "plain", className = "", busy, onClick, ...rest }: Props) {
  return (
    <button
      type="button"
      className={`button ${variant} ${className}`}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    />
  );
}

export function IconButton({
  icon: Icon,
  label,
  className = "",
  ...rest
}: Props & { icon: LucideIcon; label: string }) {
  return (
    <Button variant="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest}>
      <Icon />
    </Button>
  );
}
