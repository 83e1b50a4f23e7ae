interface Props {
  label: string;
  value: string;
  /** Each value with its words. */
  options: (readonly [value: string, words: string])[];
  onChange: (value: string) => void;
}

/** A filter. Its options say what it is for, so its label is only for screen readers. */
export function Select({ label, value, options, onChange }: Props) {
  return (
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value)}>
      {options.map(([option, words]) => (
        <option key={option} value={option}>
          {words}
        </option>
      ))}
    </select>
  );
}
