import { StringOutputParser } from "@langchain/core/output_parsers";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { ChatOpenAI } from "@langchain/openai";

export const chain = ChatPromptTemplate.fromMessages([["human", "Say {what}"]])
  .pipe(new ChatOpenAI({ model: "m", maxRetries: 0 }))
  .pipe(new StringOutputParser())
  .pipe((text) => text.toUpperCase());
